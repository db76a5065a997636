/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/site/loads.h"

#include <string.h>
#include <sys/param.h>

#include "common/array.h"
#include "common/decision.h"
#include "common/layout/cores.h"
#include "common/minmax.h"
#include "common/names.h"
#include "common/note.h"
#include "common/request_text.h"
#include "common/sched/cap.h"
#include "plugins/compat/job_hosts.h"
#include "tools/snug/resume/victims.h"
#include "tools/snug/site/hosts.h"

/* Slurm lists a partition's nodes as pairs of first and last index, and ends them with -1. */
bool partition_has_node(const partition_info_t *partition, size_t index)
{
    for (const int32_t *range = partition->node_inx; range && range[0] != -1; range += 2) {
        if ((int32_t)index >= range[0] && (int32_t)index <= range[1])
            return true;
    }
    return false;
}

uint32_t cap_of(const struct snug_settings *job, const struct node_load *load)
{
    return snug_cap_for(job, &load->settings, SNUG_UNLIMITED);
}

static void add_nodes(const struct snug_conf *policy, const partition_info_msg_t *partitions,
                      struct loads *loads)
{
    struct snug_settings *const all = snug_allocate(partitions->record_count, sizeof(*all));
    const struct snug_settings **const own =
        snug_allocate(partitions->record_count, sizeof(struct snug_settings *));

    for (uint32_t i = 0; i < partitions->record_count; i++)
        all[i] = snug_conf_for_job(policy, partitions->partition_array[i].name, NULL);
    loads->nodes = snug_allocate(loads->message->record_count, sizeof(*loads->nodes));
    for (; loads->count < loads->message->record_count; loads->count++) {
        const node_info_t *const node = &loads->message->node_array[loads->count];
        struct node_load *const load = &loads->nodes[loads->count];
        struct snug_node_settings settings = {&load->settings, own, 0};

        *load = (struct node_load){
            .name = node->name, .node = node, .settings = snug_conf_for_node(policy, node->name)};
        for (uint32_t i = 0; i < partitions->record_count; i++) {
            if (partition_has_node(&partitions->partition_array[i], loads->count)) {
                own[settings.partition_count++] = &all[i];
                load->cap = snug_max(load->cap, cap_of(&all[i], load));
            }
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

static uint64_t memory_held(const job_info_t *job, const struct snug_settings *settings,
                            uint32_t place, const struct node_load *load)
{
    const node_info_t *const node = load->node;
    const struct client_alloc alloc = client_alloc_of(job, place);
    const uint64_t megabytes = job->pn_min_memory & ~MEM_PER_CPU;
    const bool is_filled = may_be_filled(job, settings, load) && job->num_tasks < NO_VAL;

    return snug_memory_held(&(struct snug_memory_use){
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

static void add_job(const struct snug_conf *policy, const struct name_index *index,
                    const job_info_t *job)
{
    const uint32_t state = job->job_state & JOB_STATE_BASE;
    const bool is_suspended = state == JOB_SUSPENDED;
    struct snug_error ignored;
    struct hosts hosts;

    if ((state != JOB_RUNNING && !is_suspended && !(job->job_state & JOB_COMPLETING)) ||
        !hosts_expand(job->nodes, &hosts, &ignored))
        return;

    const struct snug_settings settings = snug_conf_for_job(policy, job->partition, job->qos);
    /* A job that snug suspended has given up its place to its preemptor. */
    const bool has_place =
        !is_suspended || !snug_state_read(job->system_comment, job->restart_cnt).preemptor;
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
        if (load && has_place)
            load->cap = snug_min(load->jobs++ ? load->cap : SNUG_UNLIMITED,
                                 snug_cap_for(&settings, &load->settings, asked_cap));
        if (load && is_suspended) {
            load->suspended++;
            load->suspended_memory += memory_held(job, &settings, place, load);
        }
    }
    hosts_release(&hosts);
}

/* A victim's cores are added, and a running job's taken away. */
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

bool loads_measure(const struct controller *controller, struct loads *loads,
                   struct snug_error *error)
{
    loads->policy = controller->policy;
    if (slurm_load_node(0, &loads->message, SHOW_ALL | SHOW_MIXED | SHOW_DETAIL) != SLURM_SUCCESS ||
        slurm_load_partitions(0, &loads->partitions, SHOW_ALL) != SLURM_SUCCESS ||
        slurm_load_jobs(0, &loads->jobs, SHOW_ALL | SHOW_DETAIL | SHOW_LOCAL) != SLURM_SUCCESS)
        return controller_failed(error);
    add_nodes(controller->policy, loads->partitions, loads);

    struct name_index index = name_index_create(loads->nodes, loads->count, sizeof(*loads->nodes));

    for (uint32_t i = 0; i < loads->jobs->record_count; i++)
        add_job(controller->policy, &index, &loads->jobs->job_array[i]);
    add_suspension(&index, loads->jobs, loads);
    name_index_release(&index);
    return true;
}

void loads_release(struct loads *loads)
{
    slurm_free_node_info_msg(loads->message);
    slurm_free_partition_info_msg(loads->partitions);
    slurm_free_job_info_msg(loads->jobs);
    for (size_t i = 0; i < loads->count; i++) {
        hwloc_bitmap_free(loads->nodes[i].kept_cores);
        free(loads->nodes[i].job_list.items);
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

        if ((job->job_state & JOB_STATE_BASE) == JOB_PENDING &&
            job->state_reason == WAIT_RESOURCES && job->partition &&
            snug_names_have(job->partition, partition))
            return true;
    }
    return false;
}

bool takes_jobs(const struct node_load *load)
{
    const uint32_t state = load->node->node_state & NODE_STATE_BASE;

    return state != NODE_STATE_DOWN && state != NODE_STATE_FUTURE &&
           !(load->node->node_state &
             (NODE_STATE_DRAIN | NODE_STATE_FAIL | NODE_STATE_NO_RESPOND | NODE_STATE_MAINT));
}

uint32_t idle_cores_kept(const struct node_load *load)
{
    return load->kept_cores ? (uint32_t)hwloc_bitmap_weight(load->kept_cores) : 0;
}

static uint32_t cpus_of_core(const node_info_t *node)
{
    return snug_max(node->cpus / snug_max((uint32_t)node->sockets * node->cores, 1), 1);
}

uint32_t free_cpus(const struct node_load *load)
{
    return (uint32_t)snug_left(load->node->cpus_efctv,
                               load->busy_cpus + idle_cores_kept(load) * cpus_of_core(load->node));
}

static uint32_t count_gpus(const char *gres)
{
    return gres ? (uint32_t)snug_min64(snug_gpus_in(gres), SNUG_MOST_GPUS) : 0;
}

uint32_t gpus_of_node(const struct node_load *load)
{
    return count_gpus(load->node->gres);
}

uint32_t free_gpus(const struct node_load *load)
{
    return (uint32_t)snug_left(gpus_of_node(load), count_gpus(load->node->gres_used));
}

uint32_t stranded_gpus(const struct node_load *load)
{
    return takes_jobs(load)
               ? (uint32_t)snug_left(free_gpus(load), free_cpus(load) / cpus_of_core(load->node))
               : 0;
}
