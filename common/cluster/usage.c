/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/cluster/usage.h"

void snug_usage_count(struct snug_usage *usage, const struct snug_alloc *allocs, uint32_t count,
                      int sign)
{
    if (!count)
        return;

    const struct snug_job *const job = allocs->job;
    const int runs = job->state == SNUG_JOB_RUNNING ? sign : 0;
    const int completes = job->state == SNUG_JOB_COMPLETING ? sign : 0;
    const int needs_core_map = !runs || job->shares_cores ? sign : 0;
    int64_t cores = 0;

    for (const struct snug_alloc *alloc = allocs; alloc < allocs + count; alloc++) {
        struct snug_node_usage *const node = &usage->nodes[alloc->node];

        if (alloc->is_released)
            continue;
        cores += alloc->cores;
        node->busy_cores += (uint32_t)runs * alloc->cores;
        node->allocated_memory += (uint64_t)(sign - completes) * alloc->memory;
        node->busy_gpus += (uint32_t)(sign - completes) * alloc->gpus;
        if (alloc->shared_gpus || job->loan.stage != SNUG_LOAN_NONE) {
            node->jobs_needing_gpu_maps += (uint32_t)(sign - completes);
            usage->jobs_needing_gpu_maps += (uint32_t)(sign - completes);
        }
        node->running_jobs += (uint32_t)runs;
        node->completing_jobs += (uint32_t)completes;
        node->jobs_needing_core_maps += (uint32_t)needs_core_map;
        usage->busy_cores_by_node[alloc->node] =
            node->jobs_needing_core_maps || node->jobs_needing_gpu_maps
                ? UINT16_MAX
                : (uint16_t)node->busy_cores;
        snug_bits_put(usage->nodes_not_full, alloc->node,
                      node->busy_cores < node->core_count || node->jobs_needing_core_maps);
    }
    usage->busy_cores += (uint64_t)(runs * cores);
    usage->sharing_jobs += job->shares_cores ? (uint32_t)runs : 0;
}

struct snug_usage *snug_usage_clone(struct snug_arena *arena, const struct snug_usage *usage,
                                    uint32_t node_count)
{
    struct snug_usage *const copy = snug_arena_copy(arena, usage, 1, sizeof(*usage));

    copy->nodes = snug_arena_copy(arena, usage->nodes, node_count, sizeof(*usage->nodes));
    copy->nodes_not_full = snug_bits_clone(arena, usage->nodes_not_full, node_count);
    copy->busy_cores_by_node =
        snug_arena_copy(arena, usage->busy_cores_by_node, node_count, sizeof(uint16_t));
    return copy;
}
