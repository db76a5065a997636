/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/replay/request.h"

#include "common/minmax.h"

static uint32_t idle_room(const struct node_size *size, const struct scenario_job *job)
{
    const uint32_t per_cpu = job->record->memory_per_cpu;
    const uint64_t cpus =
        size->memory && per_cpu
            ? size->memory / per_cpu / size->charged_together * size->charged_together
            : size->cores;

    return size->gpus < job->gpus_per_node
               ? 0
               : (uint32_t)snug_min64(cpus, size->cores) / job->cpus_per_task;
}

/* 0 if the job is too large. */
static uint32_t fewest_nodes(const struct pool *pool, const struct scenario_job *job)
{
    uint32_t tasks = job->tasks;
    uint32_t nodes = 0;

    for (uint32_t below = UINT32_MAX;;) {
        uint32_t room = 0;
        uint32_t count = 0;

        for (uint32_t i = 0; i < pool->size_count; i++) {
            const uint32_t here = idle_room(&pool->sizes[i], job);

            if (here < below && here >= room) {
                count = pool->sizes[i].count + (here == room ? count : 0);
                room = here;
            }
        }
        if (room == 0)
            return 0;
        if ((uint64_t)room * count >= tasks)
            return nodes + snug_divide_up(tasks, room);
        nodes += count;
        tasks -= room * count;
        below = room;
    }
}

static uint32_t nodes_with_room(const struct pool *pool, const struct scenario_job *job,
                                uint32_t tasks)
{
    uint32_t count = 0;

    for (uint32_t i = 0; i < pool->size_count; i++)
        count += idle_room(&pool->sizes[i], job) >= tasks ? pool->sizes[i].count : 0;
    return count;
}

/* As a user would write it: for the commonest node size on which the job fits. */
static uint32_t fixed_ppn(const struct pool *pool, const struct scenario_job *job)
{
    for (uint32_t i = 0; i < pool->size_count; i++) {
        const uint32_t room = idle_room(&pool->sizes[i], job);
        const uint32_t nodes = room ? snug_divide_up(job->tasks, room) : 0;
        const uint32_t ppn = room ? snug_divide_up(job->tasks, nodes) : 0;

        if (room && nodes_with_room(pool, job, ppn) >= nodes)
            return ppn;
    }
    return 0;
}

static uint32_t had_nodes(const struct snug_trace_job *record)
{
    return record->nodes ? record->nodes : snug_max(record->min_nodes, 1);
}

/* A step may have used only some of the job's CPUs or nodes. */
static uint32_t recorded_tasks(const struct snug_trace_job *record)
{
    return record->tasks >= had_nodes(record) && record->cpus % record->tasks == 0 ? record->tasks
                                                                                   : 0;
}

/* Its GPUs were counted by the node, so it keeps its number of nodes. */
static bool fits_with_gpus(struct scenario_job *job, uint32_t nodes)
{
    const struct snug_trace_job *const record = job->record;

    job->has_fixed_nodes = true;
    job->fewest = nodes;
    job->gpus_per_node = snug_divide_up(record->gpus, nodes);
    job->tasks = snug_max(recorded_tasks(record), nodes);
    job->cpus_per_task = snug_divide_up(record->cpus, job->tasks);
    return nodes_with_room(job->kind->pool, job, snug_divide_up(job->tasks, nodes)) >= nodes;
}

static bool fits_as(struct scenario_job *job, uint32_t tasks)
{
    job->tasks = tasks;
    job->cpus_per_task = job->record->cpus / tasks;
    job->fewest = fewest_nodes(job->kind->pool, job);
    job->ppn = fixed_ppn(job->kind->pool, job);
    return job->fewest > 0;
}

/* Where the trace does not tell, the job leaves snug no choice: that flatters it least. */
static enum assumed_shape assume_shape(const struct scenario_job *job, bool assumes_mpi)
{
    const struct snug_trace_job *const record = job->record;
    const bool is_known_to_spread = record->nodes > 1 && record->min_nodes == 1;
    const bool has_to_spread = !record->nodes && job->fewest > 1;

    if (record->min_nodes > 1 || (job->has_whole_nodes && record->nodes))
        return NO_SHAPE_ASSUMED;
    if (assumes_mpi || is_known_to_spread || has_to_spread)
        return ASSUMED_ANY_SPLIT;
    return record->nodes > 1 ? ASSUMED_ITS_NODES : ASSUMED_ONE_NODE;
}

static void fix_nodes(struct scenario_job *job)
{
    const uint32_t nodes = had_nodes(job->record);

    job->has_fixed_nodes = true;
    job->ppn = 0;
    if (job->fewest <= nodes && nodes <= job->tasks &&
        nodes <= nodes_with_room(job->kind->pool, job, 1))
        job->fewest = nodes;
    else
        job->assumed = ASSUMED_FEWEST_NODES;
}

bool find_request(struct scenario_job *job, bool has_gpus, bool assumes_mpi)
{
    const struct snug_trace_job *const record = job->record;
    const struct pool *const pool = job->kind->pool;
    uint32_t most_gpus = 1;

    if (record->gpus && has_gpus) {
        for (uint32_t i = 0; i < pool->size_count; i++)
            most_gpus = snug_max(most_gpus, pool->sizes[i].gpus);
        return fits_with_gpus(job,
                              snug_max(had_nodes(record), snug_divide_up(record->gpus, most_gpus)));
    }
    if (!(recorded_tasks(record) && fits_as(job, record->tasks)) && !fits_as(job, record->cpus))
        return false;
    if (job->tasks == 1)
        return true;
    job->assumed = assume_shape(job, assumes_mpi);
    if (job->assumed != ASSUMED_ANY_SPLIT)
        fix_nodes(job);
    return true;
}

bool had_whole_nodes(const struct snug_trace_job *record, const struct pool *pool)
{
    const uint32_t held = record->held_cpus;
    uint32_t smallest = UINT32_MAX;

    if (pool->is_exclusive || held <= record->cpus)
        return pool->is_exclusive;
    for (uint32_t i = 0; i < pool->size_count; i++) {
        const uint32_t cores = pool->sizes[i].cores;

        if (held % cores == 0 && (!record->nodes || held / cores == record->nodes))
            return true;
        smallest = snug_min(smallest, cores);
    }
    /* Nodes of several sizes. Hardware threads explain no more than twice the request. */
    return record->nodes > 1 && held / record->nodes >= smallest && held / 2 > record->cpus;
}

bool take_held_cpus(struct snug_trace_job *record)
{
    if (record->held_cpus <= record->cpus)
        return false;
    record->memory_per_cpu =
        (uint32_t)((uint64_t)record->memory_per_cpu * record->cpus / record->held_cpus);
    record->tasks = record->tasks ? record->tasks : record->cpus;
    record->cpus = record->held_cpus;
    return true;
}
