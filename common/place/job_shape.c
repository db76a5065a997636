/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/place/job_shape.h"

#include <stdlib.h>

#include "common/minmax.h"

bool snug_sets_cpus_per_node(const struct snug_demand *demand)
{
    return demand->tasks_per_node || demand->cpus_per_node > demand->cpus_per_task;
}

const char *snug_skip_layout_reason(const struct snug_job_shape *shape)
{
    static const char *const reasons[SNUG_CHOICE_COUNT] = {
        [SNUG_CHOSE_PER_SOCKET_COUNT] = "it gives a count for each socket, or tasks for each GPU",
        [SNUG_CHOSE_NODES] = "it names its nodes, or counts them by feature",
        [SNUG_CHOSE_DISTRIBUTION] = "its distribution sets the tasks on each node",
        [SNUG_CHOSE_OVERCOMMIT] = "it overcommits",
        [SNUG_CHOSE_SPREAD] = "it asks to be spread",
        [SNUG_CHOSE_WHOLE_NODES] = "it takes whole nodes",
        [SNUG_CHOSE_NEIGHBOURS] = "it asks for contiguous nodes or a number of switches",
        [SNUG_CHOSE_LEAST_LOADED] = "its partition takes the least loaded nodes",
        [SNUG_CHOSE_SERIAL_AT_END] = "the site packs serial jobs at the end",
        [SNUG_CHOSE_CPU_LIMIT] = "its partition limits its CPUs on each node or socket",
        [SNUG_CHOSE_SHARED_GPUS] = "GPUs are shared by shards or MPS",
        [SNUG_CHOSE_UNMODELLED_SETTING] = "snug does not model a setting of this Slurm",
        [SNUG_CHOSE_CONFLICTING_COUNTS] = "its task count conflicts with its CPU or node count",
    };

    if (shape->request.style == SNUG_STYLE_OFF)
        return "layout is off";
    for (int choice = 0; choice < SNUG_CHOICE_COUNT; choice++) {
        if (shape->chose[choice])
            return reasons[choice];
    }
    /* As with --nodes=1-3 and no --ntasks: Slurm starts a task on as many nodes as it can get. */
    if (shape->prefers_most_nodes && (shape->request.max_nodes > shape->request.tasks ||
                                      snug_sets_cpus_per_node(&shape->demand)))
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
    request.pays_by_node = shape->demand.memory_per_node || shape->demand.gres_per_node;

    if (snug_sets_cpus_per_node(&shape->demand))
        request.style = SNUG_STYLE_BALANCED;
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

static int most_gres_first(const void *first, const void *second)
{
    const struct snug_node *const a = first;
    const struct snug_node *const b = second;

    return (a->free_gres < b->free_gres) - (a->free_gres > b->free_gres);
}

/* It reorders `nodes`. */
static uint32_t nodes_for_gres(struct snug_node *nodes, size_t count, uint64_t gres)
{
    uint32_t needed = 0;

    qsort(nodes, count, sizeof(*nodes), most_gres_first);
    for (size_t i = 0; gres && i < count; i++) {
        needed += nodes[i].room > 0;
        gres = snug_left(gres, nodes[i].room ? nodes[i].free_gres : 0);
    }
    return gres ? UINT32_MAX : needed;
}

/*
 * `layout` has the nodes that the tasks need. It is replaced by one whose nodes each have an even
 * part of the GRES. If there is none, cons_tres must find nodes that have enough between them.
 */
static struct snug_layout plan_for_gres(struct snug_request request, uint64_t gres,
                                        const struct snug_node *nodes, size_t count,
                                        const struct snug_tree *tree, struct snug_layout layout,
                                        struct snug_arena *arena)
{
    struct snug_node *const suitable = snug_arena_copy(arena, nodes, count, sizeof(*nodes));
    const uint32_t needed = snug_max(nodes_for_gres(suitable, count, gres), layout.count);

    if (needed > request.max_nodes)
        return layout;
    for (size_t i = 0; i < count; i++) {
        suitable[i] = nodes[i];
        if ((uint64_t)nodes[i].free_gres * needed < gres)
            suitable[i].room = 0;
    }
    request.min_nodes = request.max_nodes = needed;

    struct snug_layout even = snug_layout_plan(&request, suitable, count, tree, arena);

    even.fewest = needed > layout.count ? needed : layout.fewest;
    even.reason = needed > layout.count ? "fewest nodes" : layout.reason;
    even.gres_per_node = gres % needed ? 0 : (uint32_t)(gres / needed);
    return even.count ? even : layout;
}

struct snug_layout snug_plan_among(const struct snug_job_shape *shape,
                                   const struct snug_node *nodes, size_t count,
                                   const struct snug_tree *tree, struct snug_arena *arena)
{
    const struct snug_demand *const demand = &shape->demand;
    const struct snug_request request = snug_request_among(shape, nodes, count);
    const struct snug_layout layout = snug_layout_plan(&request, nodes, count, tree, arena);

    return layout.count && demand->gres_per_job > 1 && !demand->gres_per_node
               ? plan_for_gres(request, demand->gres_per_job, nodes, count, tree, layout, arena)
               : layout;
}

uint32_t snug_most_nodes_of_a_kind(const struct snug_job_shape *shape, uint32_t room)
{
    const struct snug_request *const request = &shape->request;

    if (shape->prefers_most_nodes)
        return request->tasks;
    return snug_max(snug_max(snug_divide_up(request->tasks, snug_min(room, SNUG_MOST_ROOM)),
                             request->min_nodes),
                    (uint32_t)snug_min64(shape->demand.gres_per_job, request->tasks));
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
