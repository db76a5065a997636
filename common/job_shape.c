/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/job_shape.h"

#include "common/minmax.h"

const char *snug_left_alone_because(const struct snug_job_shape *shape)
{
    static const char *const reasons[SNUG_CHOICE_COUNT] = {
        [SNUG_CHOSE_PER_NODE_COUNT] = "it gives a count for each node, socket or GPU",
        [SNUG_CHOSE_NODES] = "it names its nodes, or counts them by feature",
        [SNUG_CHOSE_DISTRIBUTION] = "it gives a distribution",
        [SNUG_CHOSE_OVERCOMMIT] = "it overcommits",
        [SNUG_CHOSE_SPREAD] = "it asks to be spread",
        [SNUG_CHOSE_WHOLE_NODES] = "it takes whole nodes",
        [SNUG_CHOSE_NEIGHBOURS] = "it asks for contiguous nodes or a number of switches",
        [SNUG_CHOSE_LEAST_LOADED] = "its partition takes the least loaded nodes",
        [SNUG_CHOSE_SERIAL_AT_END] = "the site packs serial jobs at the end",
        [SNUG_CHOSE_CONFLICTING_COUNTS] = "its task count conflicts with its CPU or node count",
    };

    if (shape->request.style == SNUG_STYLE_OFF)
        return "layout is off";
    for (int choice = 0; choice < SNUG_CHOICE_COUNT; choice++) {
        if (shape->chose[choice])
            return reasons[choice];
    }
    /* As with --nodes=1-3 and no --ntasks: Slurm starts a task on as many nodes as it can get. */
    if (shape->prefers_most_nodes && shape->request.max_nodes > shape->request.tasks)
        return "its number of tasks follows from its range of nodes";
    return NULL;
}

struct snug_request snug_request_among(const struct snug_job_shape *shape,
                                       const struct snug_node *nodes, size_t count)
{
    struct snug_request request = shape->request;
    const uint64_t gres = shape->demand.gres_per_job;
    uint32_t usable = 0;

    request.cpus_per_task = shape->demand.cpus_per_task;
    request.pays_by_node = shape->demand.memory_per_node;
    /* Slurm gives each node at least one of a job's GPUs. */
    if (gres && (!request.max_nodes || gres < request.max_nodes))
        request.max_nodes = (uint32_t)snug_min64(gres, UINT32_MAX);
    if (!shape->prefers_most_nodes || gres)
        return request;
    for (size_t i = 0; i < count; i++)
        usable += nodes[i].room > 0;
    usable = snug_min(usable, snug_min(request.max_nodes, request.tasks));
    request.min_nodes = snug_max(request.min_nodes, usable);
    return request;
}

uint32_t snug_most_nodes_of_a_kind(const struct snug_job_shape *shape, uint32_t room)
{
    const struct snug_request *const request = &shape->request;

    if (shape->prefers_most_nodes)
        return request->tasks;
    return snug_max(snug_divide_up(request->tasks, snug_min(room, SNUG_MOST_ROOM)),
                    request->min_nodes);
}

bool snug_even_split_is_free(const struct snug_demand *demand, uint32_t threads,
                             bool threads_differ)
{
    const uint32_t per_core = snug_cpus_per_core(demand, threads);
    const bool task_fills_cores = demand->cpus_per_task % per_core == 0;

    if (threads_differ)
        return task_fills_cores && per_core == threads;
    /* In each turn cons_tres gives a node as many tasks as fit on one of its cores. */
    return task_fills_cores || per_core % demand->cpus_per_task == 0;
}

uint32_t snug_untrimmed_cpus(const struct snug_job_shape *shape, uint32_t most_cpus_on_a_node)
{
    const struct snug_request *const request = &shape->request;
    const uint64_t for_tasks =
        (uint64_t)request->tasks * shape->demand.cpus_per_task + most_cpus_on_a_node - 1;
    const uint64_t for_nodes =
        (uint64_t)snug_max(request->min_nodes, request->max_nodes) * most_cpus_on_a_node;

    return (uint32_t)snug_min64(for_tasks > for_nodes ? for_tasks : for_nodes, INT32_MAX);
}
