/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/place/shared_gpus.h"

#include "common/minmax.h"
#include "common/place/supply.h"

struct gpus {
    struct snug_sharable_gpu items[SNUG_MOST_GPUS];
    uint32_t count;
    /* Of those with room for the job, a bit for each. */
    uint64_t shared;
    uint64_t whole;
};

static void list_gpus(const struct snug_query *query, struct snug_what_if what_if, uint32_t node,
                      struct gpus *gpus)
{
    const uint64_t in_use = snug_gpus_in_use(query, what_if, node).shared;
    uint64_t with_room = 0;

    gpus->count = query->backend->list_sharable_gpus(query, node, gpus->items);
    for (uint32_t i = 0; i < gpus->count; i++)
        with_room |= (uint64_t)(gpus->items[i].free_shares >= query->job.shape.demand.gres_per_node)
                     << i;
    gpus->shared = with_room & in_use;
    gpus->whole = with_room & ~in_use;
}

/* It then takes no free GPU, and so gets nothing of what is kept for one. */
static uint32_t room_on_shared_gpu(const struct snug_query *query, const struct gpus *gpus,
                                   const struct snug_supply *supply)
{
    struct snug_demand demand = query->job.shape.demand;

    demand.gres_is_share = false;
    return gpus->shared ? snug_room(&demand, supply) : 0;
}

uint32_t snug_room_with_share(const struct snug_query *query, struct snug_what_if what_if,
                              uint32_t node, const struct snug_supply *supply)
{
    struct gpus gpus;

    list_gpus(query, what_if, node, &gpus);
    return gpus.whole && what_if.preference.share != SNUG_SHARE_ON_SHARED_GPU
               ? snug_room(&query->job.shape.demand, supply)
               : room_on_shared_gpu(query, &gpus, supply);
}

static uint32_t whole_gpus_beside(const struct gpus *gpus, const struct snug_sharable_gpu *gpu,
                                  uint32_t socket_size)
{
    uint32_t count = 0;

    for (uint32_t i = 0; i < gpus->count; i++)
        count += (gpus->whole >> i & 1) &&
                 gpus->items[i].first_core / socket_size == gpu->first_core / socket_size;
    return count;
}

uint32_t snug_gpu_for_share(const struct snug_query *query, struct snug_what_if what_if,
                            const struct snug_share *share)
{
    const struct snug_supply supply = snug_free_supply(query, what_if, share->id);
    const uint32_t cores = snug_cores_on_node(&query->job.shape.demand, &supply, share->tasks);
    const uint32_t socket_size = query->cluster->nodes[share->id].facts.cores_per_socket;
    struct gpus gpus;
    snug_core_map free_cores;

    list_gpus(query, what_if, share->id, &gpus);
    snug_find_free_cores(query, what_if, share->id, free_cores);

    const bool joins = room_on_shared_gpu(query, &gpus, &supply) >= share->tasks;
    uint64_t least_cost = UINT64_MAX;
    uint32_t best = SNUG_NO_GPU;

    /* One with the job's cores beside it; then the fullest, or the one with the fewest neighbours.
     */
    for (uint32_t i = 0; i < gpus.count; i++) {
        const struct snug_sharable_gpu *const gpu = &gpus.items[i];

        if (!((joins ? gpus.shared : gpus.whole) >> i & 1))
            continue;

        const bool is_far =
            snug_bits_count_range(free_cores, gpu->first_core, gpu->end_core) < cores;
        const uint64_t cost =
            (uint64_t)is_far << 32 | (joins ? snug_min64(gpu->free_shares, UINT32_MAX)
                                            : whole_gpus_beside(&gpus, gpu, socket_size));

        if (cost < least_cost) {
            least_cost = cost;
            best = i;
        }
    }
    return best;
}
