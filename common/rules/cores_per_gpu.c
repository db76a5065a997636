/* SPDX-License-Identifier: GPL-2.0-or-later */
/* CoresPerGPU: so many of a node's cores are kept for each of its free GPUs. */
#include "common/place/idle.h"

static bool binds(const struct snug_query *query)
{
    return query->cluster->keeps_cores_for_gpus && snug_may_be_kept_from_room(query);
}

static void limit_room(const struct snug_query *query, uint32_t node, struct snug_supply *supply)
{
    if (query->cluster->nodes[node].facts.idle.gpus)
        supply->cores_per_gpu = query->cluster->limits[node].cores_per_gpu;
}

const struct snug_rule snug_cores_per_gpu_rule = {
    .name = "CoresPerGPU",
    .reason = "the free cores that it needs are kept for free GPUs",
    .needs_gpu_on_each_node = true,
    .binds = binds,
    .limit_room = limit_room,
};
