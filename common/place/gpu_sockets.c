/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/place/gpu_sockets.h"

#include "common/minmax.h"

struct range gpu_sockets_beside(const struct snug_core_supply *supply, const struct snug_gpu *gpu)
{
    const uint32_t size = supply->domain_cores[SNUG_SOCKET_LEVEL];

    return (struct range){gpu->first_core / size * size,
                          snug_min(snug_divide_up(gpu->end_core, size) * size, supply->core_count)};
}

static void list_sockets(const struct snug_core_supply *supply, struct gpu_sockets *sockets)
{
    sockets->count = 0;
    for (const struct snug_gpu *gpu = supply->gpus; gpu < supply->gpus + supply->gpu_count; gpu++) {
        const struct range cores = gpu_sockets_beside(supply, gpu);
        struct gpu_socket *socket = sockets->items;

        while (socket < sockets->items + sockets->count &&
               (socket->first_core != cores.first || socket->end_core != cores.end))
            socket++;
        if (socket == sockets->items + sockets->count)
            sockets->items[sockets->count++] = (struct gpu_socket){
                .first_core = cores.first,
                .end_core = cores.end,
                .free_cores = snug_bits_count_range(supply->free, cores.first, cores.end)};
        socket->all_gpus++;
        socket->free_gpus += gpu->is_free;
    }
}

/* GPUs and the cores that are to lie beside them. `left` counts this portion too. */
struct portion {
    uint32_t gpus;
    uint32_t cores;
    uint32_t left;
};

static uint32_t portions_that_fit(const struct gpu_socket *socket, struct portion portion)
{
    const uint32_t by_gpus = snug_min(socket->free_gpus / portion.gpus, portion.left);

    return portion.cores ? snug_min(by_gpus, socket->free_cores / portion.cores) : by_gpus;
}

/* The tightest that holds all that is left; else the one that holds the most. */
static bool is_better(const struct gpu_socket *socket, const struct gpu_socket *best,
                      struct portion portion)
{
    const uint32_t fitting = portions_that_fit(socket, portion);

    if (fitting != portions_that_fit(best, portion))
        return fitting > portions_that_fit(best, portion);
    if (!fitting)
        return socket->free_gpus && (!best->free_gpus || socket->free_cores > best->free_cores);
    return socket->free_gpus != best->free_gpus ? socket->free_gpus < best->free_gpus
                                                : socket->free_cores < best->free_cores;
}

/* Deals the job in `count` portions, whose cores are multiples of `unit`. */
static void deal(const struct snug_core_supply *supply, struct snug_core_demand demand,
                 uint32_t count, uint32_t unit, struct gpu_sockets *sockets)
{
    list_sockets(supply, sockets);
    sockets->are_local = true;
    for (uint32_t i = 0; sockets->count && i < count; i++) {
        const struct portion portion = {snug_even_part(demand.gpus, count, i),
                                        snug_even_part(demand.cores / unit, count, i) * unit,
                                        count - i};
        struct gpu_socket *best = sockets->items;

        for (uint32_t j = 1; j < sockets->count; j++)
            best = is_better(&sockets->items[j], best, portion) ? &sockets->items[j] : best;

        const uint32_t gpus = snug_min(portion.gpus, best->free_gpus);
        const uint32_t cores = snug_min(portion.cores, best->free_cores);
        const bool is_too_large = portion.cores > best->end_core - best->first_core;

        sockets->are_local &=
            gpus == portion.gpus && (cores == portion.cores || (is_too_large && cores));
        best->free_gpus -= gpus;
        best->free_cores -= cores;
        best->gpus += gpus;
        best->cores += cores;
    }
}

bool gpu_sockets_hold_a_task(const struct gpu_sockets *sockets, struct snug_core_demand demand)
{
    bool holds = !sockets->count;

    for (uint32_t i = 0; i < sockets->count; i++)
        holds |= sockets->items[i].all_gpus >= snug_divide_up(demand.gpus, demand.tasks);
    return holds;
}

void gpu_sockets_divide(const struct snug_core_supply *supply, struct snug_core_demand demand,
                        struct gpu_sockets *sockets)
{
    const uint32_t portions = snug_min(demand.tasks, demand.gpus);

    sockets->splits_tasks = false;
    deal(supply, demand, portions, cores_per_task(demand), sockets);
    if (sockets->are_local || portions == demand.gpus)
        return;
    deal(supply, demand, demand.gpus, 1, sockets);
    if (!sockets->are_local) {
        deal(supply, demand, portions, cores_per_task(demand), sockets);
        return;
    }
    sockets->splits_tasks = true;
    sockets->are_local = !gpu_sockets_hold_a_task(sockets, demand) ||
                         cores_per_task(demand) > supply->domain_cores[SNUG_SOCKET_LEVEL];
}
