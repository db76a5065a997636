/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/allocs.h"

#include "common/rules/cap.h"
#include "plugins/controller/job_view.h"
#include "plugins/controller/preemption.h"
#include "plugins/controller/user_options.h"
#include "plugins/select/bitmaps.h"

void read_core_map(job_resources_t *resources, uint32_t place, uint32_t core_count,
                   snug_bits *cores)
{
    uint16_t sockets = 0;
    uint16_t per_socket = 0;
    const int first = get_job_resources_offset(resources, place, 0, 0);

    snug_bits_fill(cores, core_count, true);
    /* The node may have been configured anew since the job started. */
    if (first < 0 ||
        get_job_resources_cnt(resources, place, &sockets, &per_socket) != SLURM_SUCCESS ||
        (uint32_t)sockets * per_socket != core_count ||
        first + core_count > bit_size(resources->core_bitmap))
        return;
    /* Each bit_test() is a call into a library, and a wide job has whole nodes. */
    if (bit_set_count_range(resources->core_bitmap, first, first + (int)core_count) ==
        (int)core_count)
        return;
    for (uint32_t core = 0; core < core_count; core++)
        snug_bits_put(cores, core, bit_test(resources->core_bitmap, first + core));
}

static uint64_t budgeted_memory(const job_record_t *record, const node_record_t *node,
                                uint32_t place, const struct snug_alloc *alloc)
{
    const job_details_t *const details = record->details;
    const uint64_t megabytes = details->pn_min_memory & ~MEM_PER_CPU;
    const bool may_be_filled =
        alloc->cap == 1 && alloc->job->is_enforced && !takes_whole_nodes(details);

    return snug_budgeted_memory(&(struct snug_memory_use){
        .has_request = megabytes || (record->bit_flags & JOB_MEM_SET) || record->mem_per_tres,
        .is_per_cpu = details->pn_min_memory & MEM_PER_CPU,
        .requested = megabytes,
        .allocated = alloc->memory,
        .cpus = record->job_resrcs->cpus[place],
        .cpus_requested = may_be_filled ? details->min_cpus : 0,
        .cores = alloc->cores,
        .node_cores = node->tot_cores,
        .node_memory = node->real_memory,
    });
}

struct gres_count {
    struct gres_kind kind;
    uint32_t place;
    uint64_t count;
    uint64_t map;
    uint64_t shared_gpus; /* whatever the kind */
    bool has_others;
};

static int add_gres(void *item, void *argument)
{
    const gres_state_t *const gres = item;
    const gres_job_state_t *const held = gres->gres_data;
    struct gres_count *const total = argument;

    const bool is_of_kind = gres->plugin_id == total->kind.id &&
                            (!total->kind.type || held->type_id == total->kind.type);

    if (total->place >= held->node_cnt)
        return 0;

    const uint64_t map = held->gres_bit_alloc ? gpu_bits_of(held->gres_bit_alloc[total->place]) : 0;

    total->count +=
        is_of_kind && held->gres_cnt_node_alloc ? held->gres_cnt_node_alloc[total->place] : 0;
    total->map |= is_of_kind ? map : 0;
    total->shared_gpus |= gres_id_shared(gres->config_flags) ? map : 0;
    total->has_others |= !is_of_kind;
    return 0;
}

static struct gres_count gres_at(const job_record_t *record, uint32_t place, struct gres_kind kind)
{
    struct gres_count total = {.kind = kind, .place = place};

    if (record->gres_list_alloc)
        list_for_each(record->gres_list_alloc, add_gres, &total);
    return total;
}

struct snug_job *read_allocs(const struct snug_cluster *cluster, const job_record_t *record)
{
    job_resources_t *const resources = record->job_resrcs;

    if (!resources || !resources->node_bitmap || !resources->core_bitmap || !record->details)
        return NULL;

    struct user_options options;
    const struct snug_settings settings = settings_of_job(record, &options);
    struct snug_job *const job =
        snug_job_create(record->job_id, resources->nhosts, cluster->most_cores);
    const struct gres_kind gpu = any_gpu();
    int index = MAX((int)bit_ffs(resources->node_bitmap), 0);

    job->user = record->user_id;
    job->partition = record->part_ptr;
    job->is_enforced = settings.mode == SNUG_MODE_ENFORCE;
    job->is_component = record->het_job_id && record->het_job_id != record->job_id;
    job->shares_cores = may_share_cores(record);
    job->has_other_gres = takes_whole_nodes(record->details);
    job->loan = loan_of(record);
    job->alloc_count = 0;
    for (uint32_t place = 0; place < resources->nhosts; place++, index++) {
        const node_record_t *const node = next_node_in(resources->node_bitmap, &index);

        /* A job that has shrunk may still list a node, with no CPUs on it. */
        if (!node || resources->cpus[place] == 0)
            continue;

        struct snug_alloc *const alloc = &job->allocs[job->alloc_count++];
        const uint32_t core_count = cluster->nodes[index].facts.core_count;
        const struct gres_count gpus = gres_at(record, place, gpu);

        alloc->node = (uint32_t)index;
        read_core_map(resources, place, core_count, alloc->core_map);
        alloc->cores = snug_bits_count(alloc->core_map, core_count);
        alloc->gpus = (uint32_t)gpus.count;
        alloc->gpu_map = gpus.map;
        job->has_other_gres |= gpus.has_others;
        alloc->shared_gpus = gpus.shared_gpus;
        alloc->cap = snug_cap_for(&settings, &cluster->settings[index], options.jobs_per_node);
        alloc->memory = resources->memory_allocated ? resources->memory_allocated[place] : 0;
        alloc->budgeted_memory =
            budgeted_memory(record, node, place, alloc) + snug_loan_memory(&job->loan);
        alloc->memory += alloc->memory ? snug_loan_memory(&job->loan) : 0;
    }
    return job;
}

uint64_t gres_of_alloc(const struct snug_alloc *alloc, struct gres_kind kind)
{
    const job_record_t *const record = find_job_record(alloc->job->id);

    if (!record || !record->gres_list_alloc || !record->job_resrcs)
        return 0;
    return gres_at(record,
                   (uint32_t)bit_set_count_range(record->job_resrcs->node_bitmap, 0,
                                                 (int32_t)alloc->node),
                   kind)
        .count;
}
