/* SPDX-License-Identifier: GPL-2.0-or-later */
/* MemoryPerGPU: so much of a node's memory is kept for each of its free GPUs. */
#include "common/place/idle.h"

static bool binds(const struct snug_query *query)
{
    return query->cluster->keeps_memory_for_gpus && query->job.has_memory_scheduled &&
           snug_may_be_kept_from_room(query);
}

static void limit_room(const struct snug_query *query, uint32_t node, struct snug_supply *supply)
{
    if (query->cluster->nodes[node].facts.idle.gpus)
        supply->memory_per_gpu = query->cluster->limits[node].memory_per_gpu;
}

const struct snug_rule snug_memory_per_gpu_rule = {
    .name = "MemoryPerGPU",
    .reason = "the free memory that it needs is kept for free GPUs",
    .needs_gpu_on_each_node = true,
    .binds = binds,
    .limit_room = limit_room,
};
