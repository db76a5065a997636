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

/* A count for the whole job is taken to go with the tasks. */
static uint64_t gres_on_node(const struct snug_demand *demand, const struct snug_supply *supply,
                             uint32_t tasks)
{
    const uint64_t all_tasks = snug_max(demand->job_tasks, 1);

    if (demand->gres_per_node || demand->gres_per_task)
        return demand->gres_per_node ? demand->gres_per_node : demand->gres_per_task * tasks;
    return snug_min64((demand->gres_per_job * snug_min64(tasks, all_tasks) + all_tasks - 1) /
                          all_tasks,
                      supply->gres);
}

uint32_t snug_gpus_on_node(const struct snug_demand *demand, const struct snug_supply *supply,
                           uint32_t tasks)
{
    return demand->gres_is_gpu
               ? (uint32_t)snug_min64(gres_on_node(demand, supply, tasks), supply->gpus)
               : 0;
}

uint32_t snug_cores_on_node(const struct snug_demand *demand, const struct snug_supply *supply,
                            uint32_t tasks)
{
    const uint32_t for_gres = (uint32_t)snug_min64(
        demand->cpus_per_gres * gres_on_node(demand, supply, tasks), UINT32_MAX);

    return snug_max(snug_cores_for(demand, tasks, supply->threads),
                    snug_divide_up(snug_max(for_gres, demand->cpus_per_node),
                                   snug_cpus_per_core(demand, supply->threads)));
}

uint32_t snug_cores_not_kept(const struct snug_supply *supply, uint32_t gpus)
{
    const uint64_t for_others = (uint64_t)supply->cores_per_gpu * snug_left(supply->gpus, gpus);
    /* Where too few are left for every free GPU, the first to come has its part. */
    const uint64_t own = snug_min64((uint64_t)supply->cores_per_gpu * gpus, supply->cores);
    const uint64_t rest = snug_left(supply->cores, for_others);

    return (uint32_t)(own > rest ? own : rest);
}

static bool has_what_goes_with_gres(const struct snug_demand *demand,
                                    const struct snug_supply *supply, uint32_t tasks)
{
    const uint32_t cores = snug_cores_on_node(demand, supply, tasks);

    return cores <= snug_cores_not_kept(supply, snug_gpus_on_node(demand, supply, tasks)) &&
           demand->memory_per_gres * gres_on_node(demand, supply, tasks) <= supply->memory;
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
    if (demand->tasks_per_node)
        tasks = snug_min(tasks, demand->tasks_per_node);
    if (demand->cpus_per_gres || demand->memory_per_gres || supply->cores_per_gpu) {
        while (tasks && !has_what_goes_with_gres(demand, supply, tasks))
            tasks--;
    }
    return tasks;
}

uint32_t snug_cores_for(const struct snug_demand *demand, uint32_t tasks, uint32_t threads)
{
    return snug_divide_up(tasks * demand->cpus_per_task, snug_cpus_per_core(demand, threads));
}
