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

uint32_t snug_free_gpus_taken(const struct snug_demand *demand, const struct snug_supply *supply,
                              uint32_t tasks)
{
    return demand->gres_is_share ? snug_min(supply->gpus, 1)
                                 : snug_gpus_on_node(demand, supply, tasks);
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

/* What is left of `amount` to a job with `own_gpus`, if `per_gpu` is kept for each free GPU. */
static uint64_t not_kept(uint64_t amount, uint64_t per_gpu, uint32_t free_gpus, uint32_t own_gpus)
{
    /* Where too little is left for every free GPU, the first to come has its part. */
    const uint64_t own = snug_min64(per_gpu * own_gpus, amount);
    const uint64_t rest = snug_left(amount, per_gpu * snug_left(free_gpus, own_gpus));

    return own > rest ? own : rest;
}

uint32_t snug_cores_not_kept(const struct snug_supply *supply, uint32_t gpus)
{
    return (uint32_t)not_kept(supply->cores, supply->cores_per_gpu, supply->gpus, gpus);
}

uint64_t snug_memory_of_a_core(const struct snug_supply *supply)
{
    return supply->all_memory / snug_max(supply->all_cores, 1);
}

uint32_t snug_gpus_stranded_in(const struct snug_supply *supply)
{
    const uint64_t least_memory = snug_memory_of_a_core(supply);

    return (uint32_t)snug_left(
        supply->gpus,
        least_memory ? snug_min64(supply->cores, supply->memory / least_memory) : supply->cores);
}

uint64_t snug_memory_on_node(const struct snug_demand *demand, const struct snug_supply *supply,
                             uint32_t tasks)
{
    const uint32_t cores = snug_cores_on_node(demand, supply, tasks);
    const uint64_t cpus = demand->is_billed_by_thread
                              ? (uint64_t)tasks * demand->cpus_per_task
                              : (uint64_t)cores * snug_cpus_per_core(demand, supply->threads);

    return demand->all_memory ? supply->all_memory
                              : demand->memory_per_node + demand->memory_per_cpu * cpus +
                                    demand->memory_per_gres * gres_on_node(demand, supply, tasks);
}

static bool has_what_goes_with_gres(const struct snug_demand *demand,
                                    const struct snug_supply *supply, uint32_t tasks)
{
    const uint32_t cores = snug_cores_on_node(demand, supply, tasks);
    const uint32_t gpus = snug_free_gpus_taken(demand, supply, tasks);

    return cores <= snug_cores_not_kept(supply, gpus) &&
           snug_memory_on_node(demand, supply, tasks) <=
               not_kept(supply->memory, supply->memory_per_gpu, supply->gpus, gpus);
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
    if (demand->most_tasks_per_node)
        tasks = snug_min(tasks, demand->most_tasks_per_node);
    if (demand->cpus_per_gres || demand->memory_per_gres || supply->cores_per_gpu ||
        supply->memory_per_gpu) {
        while (tasks && !has_what_goes_with_gres(demand, supply, tasks))
            tasks--;
    }
    return tasks;
}

uint32_t snug_cores_for(const struct snug_demand *demand, uint32_t tasks, uint32_t threads)
{
    return snug_divide_up(tasks * demand->cpus_per_task, snug_cpus_per_core(demand, threads));
}
