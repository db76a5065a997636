/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/site/loads.h"

#include <string.h>
#include <sys/param.h>

#include "common/array.h"
#include "common/decision.h"
#include "common/minmax.h"
#include "common/names.h"
#include "common/note.h"
#include "common/place/cores.h"
#include "common/room.h"
#include "common/rules/cap.h"
#include "plugins/compat/job_hosts.h"
#include "plugins/compat/loaded_jobs.h"
#include "tools/snug/resume/victims.h"
#include "tools/snug/site/gres_text.h"
#include "tools/snug/site/hosts.h"
#include "tools/snug/site/loans.h"

bool is_in_partition(const struct loads *loads, const struct node_load *load,
                     const partition_info_t *partition)
{
    for (size_t i = 0; i < load->partitions.count; i++) {
        if (&loads->partitions->partition_array[load->partitions.items[i]] == partition)
            return true;
    }
    return false;
}

uint32_t cap_of(const struct snug_settings *job, const struct node_load *load)
{
    return snug_cap_for(job, &load->settings, SNUG_UNLIMITED);
}

static void add_partition(struct loads *loads, uint32_t place)
{
    const partition_info_t *const partition = &loads->partitions->partition_array[place];

    for (const int32_t *range = partition->node_inx; client_is_range(range); range += 2) {
        /* Nodes and partitions are two answers, between which a node may have been added. */
        for (size_t node = (size_t)range[0]; node <= (size_t)range[1] && node < loads->count;
             node++)
            SNUG_APPEND(loads->nodes[node].partitions, place);
    }
}

static void add_nodes(const struct snug_conf *policy, const partition_info_msg_t *partitions,
                      struct loads *loads)
{
    struct snug_settings *const all = snug_allocate(partitions->record_count, sizeof(*all));
    const struct snug_settings **const own =
        snug_allocate(partitions->record_count, sizeof(struct snug_settings *));

    loads->count = loads->message->record_count;
    loads->nodes = snug_allocate(loads->count, sizeof(*loads->nodes));
    for (uint32_t i = 0; i < partitions->record_count; i++) {
        all[i] = snug_conf_for_job(policy, partitions->partition_array[i].name, NULL);
        add_partition(loads, i);
    }
    for (size_t index = 0; index < loads->count; index++) {
        const node_info_t *const node = &loads->message->node_array[index];
        struct node_load *const load = &loads->nodes[index];
        struct snug_node_settings settings = {&load->settings, own, 0};

        load->name = node->name;
        load->node = node;
        load->alloc = client_alloc_on(node);
        load->settings = snug_conf_for_node(policy, node->name);
        for (size_t i = 0; i < load->partitions.count; i++) {
            own[settings.partition_count++] = &all[load->partitions.items[i]];
            load->cap = snug_max(load->cap, cap_of(own[i], load));
        }
        if (settings.partition_count == 0)
            load->cap = cap_of(&policy->cluster, load);
        load->limits = snug_node_limits(&settings, node->real_memory);
    }
    free(all);
    free(own);
}

static bool may_be_filled(const job_info_t *job, const struct snug_settings *settings,
                          const struct node_load *load)
{
    return settings->mode == SNUG_MODE_ENFORCE && job->shared != JOB_SHARED_NONE &&
           (cap_of(settings, load) == 1 || settings->user_jobs_per_node);
}

static uint64_t budgeted_memory(const job_info_t *job, const struct snug_settings *settings,
                                uint32_t place, const struct node_load *load)
{
    const node_info_t *const node = load->node;
    const struct client_alloc alloc = client_alloc_of(job, place);
    const uint64_t megabytes = job->pn_min_memory & ~MEM_PER_CPU;
    const bool is_filled = may_be_filled(job, settings, load) && job->num_tasks < NO_VAL;

    return snug_budgeted_memory(&(struct snug_memory_use){
        .has_request = megabytes || (job->bitflags & JOB_MEM_SET) || job->mem_per_tres,
        .is_per_cpu = job->pn_min_memory & MEM_PER_CPU,
        .requested = megabytes,
        .allocated = alloc.memory,
        .cpus = alloc.cpus,
        .cpus_requested = is_filled ? job->num_tasks * snug_max(job->cpus_per_task, 1) : 0,
        .cores = alloc.cpus,
        .node_cores = node->cpus,
        .node_memory = node->real_memory,
    });
}

static void add_job(const struct controller *controller, const struct name_index *index,
                    const job_info_t *job)
{
    const uint32_t state = job->job_state & JOB_STATE_BASE;
    const bool is_suspended = state == JOB_SUSPENDED;
    struct snug_error ignored;
    struct hosts hosts;

    if ((state != JOB_RUNNING && !is_suspended && !(job->job_state & JOB_COMPLETING)) ||
        !hosts_expand(job->nodes, &hosts, &ignored))
        return;

    const struct snug_settings settings =
        snug_conf_for_job(controller->policy, job->partition, job->qos);
    /* For a job that snug suspended, its preemptor counts instead. */
    const bool counts_toward_cap =
        !is_suspended || !snug_state_read(job->system_comment, job->restart_cnt).preemptor;
    const struct snug_loan loan = loan_of(job);
    const uint32_t copy = snug_loan_memory(&loan);
    char words[SNUG_DECISION_SIZE];
    uint32_t asked_cap = SNUG_UNLIMITED;

    if (snug_note_read(job->system_comment, SNUG_NOTE_START, words, sizeof(words)))
        snug_words_number(words, "cap", &asked_cap);
    for (uint32_t place = 0; place < hosts.count; place++) {
        struct node_load *const load = (void *)name_index_find(index, hosts.names[place]);

        if (load)
            SNUG_APPEND(load->job_list, job);
        if (load && state == JOB_RUNNING)
            load->busy_cpus += client_alloc_of(job, place).cpus;
        if (load && place < job->gres_detail_cnt && !(job->job_state & JOB_COMPLETING) &&
            !controller->lacks_wrapper)
            load->shared_gpus |= gres_shared_gpu(job->gres_detail_str[place]);
        if (load && counts_toward_cap)
            load->cap = snug_min(load->jobs++ ? load->cap : SNUG_UNLIMITED,
                                 snug_cap_for(&settings, &load->settings, asked_cap));
        if (load && is_suspended) {
            load->suspended++;
            load->suspended_memory += budgeted_memory(job, &settings, place, load) + copy;
        }
    }
    hosts_release(&hosts);
}

/* Adds a victim's cores to `kept_cores`, or takes a running job's out. Victims go first. */
static void mark_cores(const struct name_index *index, const job_info_t *job)
{
    struct snug_error ignored;
    struct snug_allocation *const allocation = read_job_hosts(job, &ignored);

    for (uint32_t i = 0; allocation && i < allocation->host_count; i++) {
        const struct snug_host *const host = &allocation->hosts[i];
        struct node_load *const load = (void *)name_index_find(index, host->name);

        if (load && is_victim(job)) {
            load->kept_cores = load->kept_cores ? load->kept_cores : hwloc_bitmap_alloc();
            if (!load->kept_cores)
                snug_out_of_memory();
            hwloc_bitmap_or(load->kept_cores, load->kept_cores, host->cores);
            load->kept_since = MAX(load->kept_since, job->suspend_time);
        } else if (load && load->kept_cores) {
            hwloc_bitmap_andnot(load->kept_cores, load->kept_cores, host->cores);
        }
    }
    snug_allocation_destroy(allocation);
}

static void add_suspension(const struct name_index *index, const job_info_msg_t *jobs,
                           struct loads *loads)
{
    const job_info_t *const end = jobs->job_array + jobs->record_count;
    const time_t now = time(NULL);
    bool has_victims = false;

    for (const job_info_t *job = jobs->job_array; job < end; job++) {
        if (is_victim(job))
            mark_cores(index, job);
        has_victims |= is_victim(job);
    }
    for (const job_info_t *job = jobs->job_array; job < end; job++) {
        const uint32_t state = job->job_state & JOB_STATE_BASE;

        if (state == JOB_RUNNING && has_victims)
            mark_cores(index, job);
        if (state == JOB_PENDING && job->qos && job->priority && job->eligible_time &&
            job->eligible_time <= now)
            sums_add(&loads->seconds_waiting, job->qos, (double)(now - job->eligible_time));
    }
}

bool loads_measure_nodes(const struct controller *controller, struct loads *loads,
                         struct snug_error *error)
{
    loads->policy = controller->policy;
    if (slurm_load_node(0, &loads->message, SHOW_ALL | SHOW_MIXED | SHOW_DETAIL) != SLURM_SUCCESS ||
        slurm_load_partitions(0, &loads->partitions, SHOW_ALL) != SLURM_SUCCESS)
        return controller_failed(error);
    add_nodes(controller->policy, loads->partitions, loads);
    return true;
}

bool loads_measure(const struct controller *controller, struct loads *loads,
                   struct snug_error *error)
{
    if (!loads_measure_nodes(controller, loads, error))
        return false;
    if (slurm_load_jobs(0, &loads->jobs, SHOW_ALL | SHOW_DETAIL | SHOW_LOCAL) != SLURM_SUCCESS)
        return controller_failed(error);

    struct name_index index = name_index_create(loads->nodes, loads->count, sizeof(*loads->nodes));

    for (uint32_t i = 0; i < loads->jobs->record_count; i++)
        add_job(controller, &index, &loads->jobs->job_array[i]);
    add_suspension(&index, loads->jobs, loads);
    name_index_release(&index);
    return true;
}

void loads_release(struct loads *loads)
{
    slurm_free_node_info_msg(loads->message);
    slurm_free_partition_info_msg(loads->partitions);
    free_loaded_jobs(loads->jobs);
    for (size_t i = 0; i < loads->count; i++) {
        hwloc_bitmap_free(loads->nodes[i].kept_cores);
        free(loads->nodes[i].job_list.items);
        free(loads->nodes[i].partitions.items);
    }
    sums_release(&loads->seconds_waiting);
    free(loads->nodes);
}

const partition_info_t *partition_called(const struct loads *loads, const char *name)
{
    for (uint32_t i = 0; i < loads->partitions->record_count; i++) {
        const partition_info_t *const partition = &loads->partitions->partition_array[i];

        if (name ? strcmp(partition->name, name) == 0 : partition->flags & PART_FLAG_DEFAULT)
            return partition;
    }
    return NULL;
}

bool has_waiting_jobs(const struct loads *loads, const char *partition)
{
    for (uint32_t i = 0; i < loads->jobs->record_count; i++) {
        const job_info_t *const job = &loads->jobs->job_array[i];

        if ((job->job_state & JOB_STATE_BASE) == JOB_PENDING && job->priority &&
            job->eligible_time && job->eligible_time <= time(NULL) && job->partition &&
            snug_names_have(job->partition, partition))
            return true;
    }
    return false;
}

bool takes_jobs(const struct node_load *load)
{
    const uint32_t flags = load->node->node_state;
    const uint32_t state = flags & NODE_STATE_BASE;
    /* A node that sleeps or boots is given jobs although it does not answer. */
    const bool is_silent = (flags & NODE_STATE_NO_RESPOND) &&
                           !(flags & (NODE_STATE_POWERED_DOWN | NODE_STATE_POWERING_UP));

    return state != NODE_STATE_DOWN && state != NODE_STATE_FUTURE && !is_silent &&
           !(flags &
             (NODE_STATE_DRAIN | NODE_STATE_FAIL | NODE_STATE_MAINT | NODE_STATE_POWERING_DOWN));
}

uint32_t idle_cores_kept(const struct node_load *load)
{
    return load->kept_cores ? (uint32_t)hwloc_bitmap_weight(load->kept_cores) : 0;
}

uint32_t cpus_of_core(const node_info_t *node)
{
    return snug_max(node->cpus / snug_max((uint32_t)node->sockets * node->cores, 1), 1);
}

uint32_t free_cpus(const struct node_load *load)
{
    return (uint32_t)snug_left(load->node->cpus_efctv,
                               load->alloc.cpus + idle_cores_kept(load) * cpus_of_core(load->node));
}

uint32_t gpus_of_node(const struct node_load *load, const char *type)
{
    return (uint32_t)snug_min64(gres_count(load->node->gres, "gpu", type), SNUG_MOST_GPUS);
}

uint32_t free_gpus(const struct node_load *load, const char *type)
{
    const char *const used = load->node->gres_used;
    const uint64_t by_node = snug_left(gpus_of_node(load, type), gres_busy_gpus(used, type));

    if (!load->shared_gpus)
        return (uint32_t)by_node;

    const uint64_t busy_by_jobs =
        gres_count(used, "gpu", "") + (uint64_t)__builtin_popcountll(load->shared_gpus);

    return (uint32_t)snug_min64(by_node, snug_left(gpus_of_node(load, ""), busy_by_jobs));
}

uint32_t stranded_gpus(const struct node_load *load)
{
    const node_info_t *const node = load->node;
    const uint64_t memory = snug_left(node->real_memory, node->mem_spec_limit);
    const struct snug_supply supply = {
        .cores = free_cpus(load) / cpus_of_core(node),
        .all_cores = node->cpus_efctv / cpus_of_core(node),
        .memory = snug_left(memory, load->alloc.memory),
        .all_memory = memory,
        .gpus = free_gpus(load, ""),
    };

    return takes_jobs(load) ? snug_gpus_stranded_in(&supply) : 0;
}
