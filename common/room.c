/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/room.h"

#include "common/minmax.h"

uint32_t snug_cpus_per_core(const struct snug_demand *demand, uint32_t threads)
{
    return demand->threads_per_core ? snug_min(threads, demand->threads_per_core) : threads;
}

static uint64_t cpus_within_memory(const struct snug_demand *demand,
                                   const struct snug_supply *supply, uint32_t per_core)
{
    if (supply->memory == SNUG_MEMORY_NOT_SCHEDULED)
        return UINT64_MAX;
    if (supply->memory < (demand->all_memory ? supply->all_memory : demand->memory_per_node))
        return 0;
    if (!demand->memory_per_cpu)
        return UINT64_MAX;

    const uint64_t cpus = supply->memory / demand->memory_per_cpu;

    /* Otherwise Slurm hands out whole cores, and charges memory for each usable thread. */
    return demand->is_billed_by_thread ? cpus : cpus / per_core * per_core;
}

uint32_t snug_room(const struct snug_demand *demand, const struct snug_supply *supply)
{
    if (supply->cores == 0 || (demand->whole_node && supply->cores < supply->all_cores))
        return 0;
    if (supply->gres < demand->gres_per_node || (demand->gres_per_job && !supply->gres))
        return 0;

    const uint32_t per_core = snug_cpus_per_core(demand, supply->threads);
    uint32_t cpus = (uint32_t)snug_min64((uint64_t)supply->cores * per_core,
                                         cpus_within_memory(demand, supply, per_core));

    if (supply->most_cpus)
        cpus = snug_min(cpus, supply->most_cpus);
    if (cpus < demand->cpus_per_node)
        return 0;

    uint32_t tasks = cpus / demand->cpus_per_task;

    if (demand->gres_per_task)
        tasks = (uint32_t)snug_min64(tasks, supply->gres / demand->gres_per_task);
    return demand->tasks_per_node ? snug_min(tasks, demand->tasks_per_node) : tasks;
}

uint32_t snug_cores_for(const struct snug_demand *demand, uint32_t tasks, uint32_t threads)
{
    return snug_divide_up(tasks * demand->cpus_per_task, snug_cpus_per_core(demand, threads));
}
