/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/bind/plan.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/bind/core_list.h"
#include "common/bind/machine.h"
#include "common/bind/partition_cores.h"
#include "common/bind/sets.h"
#include "common/text.h"

struct planner {
    const struct snug_bind_request *request;
    hwloc_cpuset_t usable;
    struct snug_core_list list;
    bool list_is_cpus;
    bool is_unbound;         /* every task gets the whole list */
    uint32_t cpus_wanted;    /* by each task, and no more than all can have */
    uint32_t items_per_task; /* how many items cover a task's cpus_per_task */
    uint32_t *starts;        /* from snug_partition_cores(), or NULL for even ranges */
};

uint32_t snug_count_threads(hwloc_topology_t machine, hwloc_const_cpuset_t cpus,
                            bool thread_per_cpu)
{
    return thread_per_cpu ? (uint32_t)hwloc_bitmap_weight(cpus) : snug_count_cores(machine, cpus);
}

static bool find_usable_cpus(struct planner *planner, hwloc_topology_t machine,
                             struct snug_error *error)
{
    const struct snug_bind_request *const request = planner->request;

    planner->usable = hwloc_bitmap_alloc();
    if (!planner->usable || hwloc_bitmap_andnot(planner->usable, request->cpus,
                                                hwloc_topology_get_topology_cpuset(machine)) != 0)
        return snug_fail(error, "out of memory");
    if (!hwloc_bitmap_iszero(planner->usable))
        return snug_fail(error, "the machine has no online CPU %.200s",
                         snug_format_set(planner->usable).text);
    if (hwloc_bitmap_copy(planner->usable, request->cpus) != 0)
        return snug_fail(error, "out of memory");
    if (request->threads_per_core)
        snug_limit_threads(machine, planner->usable, request->threads_per_core);
    return true;
}

static bool pick_cores(struct planner *planner, struct snug_error *error)
{
    const struct snug_bind_request *const request = planner->request;
    const uint32_t available = planner->list.count;

    if (!snug_core_list_pick(&planner->list, request->strategy,
                             request->tasks * planner->items_per_task, error))
        return false;
    if (planner->list.count < MIN(request->tasks, available))
        return snug_fail(error,
                         "%u tasks would share %u core%s while others idle; the request must "
                         "cover all the tasks on a host",
                         request->tasks, planner->list.count, snug_plural(planner->list.count));
    return true;
}

static struct snug_boundary boundary_between(const struct planner *planner, hwloc_obj_t one,
                                             hwloc_obj_t other)
{
    hwloc_topology_t machine = planner->list.machine;
    const hwloc_obj_type_t unit = planner->list_is_cpus ? HWLOC_OBJ_CORE : HWLOC_OBJ_PACKAGE;

    return (struct snug_boundary){
        .depth = hwloc_get_common_ancestor_obj(machine, one, other)->depth,
        .is_major = snug_local_numa_node(one) != snug_local_numa_node(other) ||
                    hwloc_get_ancestor_obj_by_type(machine, unit, one) !=
                        hwloc_get_ancestor_obj_by_type(machine, unit, other),
    };
}

/*
 * A task may get less than an even share to keep a socket's boundary out of it, but only where it
 * is known to need no more. Otherwise it may start a thread for each core of an even share.
 */
static uint32_t least_items(const struct planner *planner)
{
    const struct snug_bind_request *const request = planner->request;
    const uint32_t even = planner->list.count / request->tasks;

    if (planner->list_is_cpus)
        return MIN(even, planner->cpus_wanted);
    if (request->strategy->kind == SNUG_BIND_AUTO && request->threads == 0)
        return even;
    return MIN(even, MAX(MAX(even / 2 + 1, planner->items_per_task), request->threads));
}

static bool partition_list(struct planner *planner, struct snug_error *error)
{
    const struct snug_core_list *const list = &planner->list;
    const uint32_t tasks = planner->request->tasks;
    struct snug_boundary *const boundaries = calloc(list->count, sizeof(*boundaries));

    planner->starts = calloc(tasks + 1, sizeof(*planner->starts));
    if (!boundaries || !planner->starts) {
        free(boundaries);
        return snug_fail(error, "out of memory");
    }
    for (uint32_t i = 1; i < list->count; i++)
        boundaries[i] = boundary_between(planner, list->items[i - 1], list->items[i]);
    snug_partition_cores(boundaries, list->count, tasks, least_items(planner), planner->starts);
    free(boundaries);
    return true;
}

/* Whole cores would leave some task fewer CPUs than it wants, as with -c3 and two threads a core.
 */
static bool must_split_cores(const struct planner *planner)
{
    const struct snug_bind_request *const request = planner->request;
    const uint64_t cpus = (uint64_t)hwloc_bitmap_weight(planner->usable);
    const uint32_t cores = planner->list.count;

    return request->tasks > cores ||
           (request->strategy->kind == SNUG_BIND_AUTO &&
            cores / request->tasks * cpus < (uint64_t)planner->cpus_wanted * cores);
}

static hwloc_const_cpuset_t cpus_of_item(const void *item)
{
    return (*(const hwloc_obj_t *)item)->cpuset;
}

static hwloc_const_cpuset_t cpus_of_share(const void *share)
{
    return ((const struct snug_task_share *)share)->cpus;
}

static bool prepare_list(struct planner *planner, struct snug_error *error)
{
    const struct snug_bind_request *const request = planner->request;
    const enum snug_strategy_kind kind = request->strategy->kind;
    const bool follows_hardware = snug_follows_hardware(request->strategy);
    const bool mixes_sockets = follows_hardware && request->distribution == SNUG_SOCKETS_FCYCLIC;
    const uint32_t cpus = (uint32_t)hwloc_bitmap_weight(planner->usable);
    const uint64_t asked = MIN(cpus, MAX(1, request->cpus_per_task));
    struct snug_core_list *const list = &planner->list;

    /* The kernel shares two CPUs evenly among three tasks, which no masks can. */
    planner->is_unbound =
        kind == SNUG_BIND_NONE ||
        (kind == SNUG_BIND_AUTO && request->tasks > cpus && request->tasks % cpus);
    if (planner->is_unbound)
        return true;
    planner->cpus_wanted = MAX(1, MIN(MAX(asked, request->threads), cpus / request->tasks));
    planner->items_per_task = (uint32_t)howmany(asked * list->count, cpus);
    if (!follows_hardware && !pick_cores(planner, error))
        return false;
    if (mixes_sockets && !snug_deal_over_sockets(list->machine, list->items, list->count,
                                                 sizeof(hwloc_obj_t), cpus_of_item))
        return snug_fail(error, "out of memory");
    planner->list_is_cpus = must_split_cores(planner);
    if (planner->list_is_cpus && !snug_core_list_expand_to_cpus(list, planner->usable, error))
        return false;
    /* Cores may differ in their number of CPUs, so even ranges of CPUs could straddle two. */
    if (request->tasks <= list->count &&
        ((follows_hardware && !mixes_sockets) || planner->list_is_cpus))
        return partition_list(planner, error);
    return true;
}

static struct snug_range range_of(const struct planner *planner, uint32_t task)
{
    const enum snug_strategy_kind kind = planner->request->strategy->kind;

    if (planner->is_unbound)
        return (struct snug_range){0, planner->list.count};

    struct snug_range range =
        planner->starts ? (struct snug_range){planner->starts[task], planner->starts[task + 1]}
                        : snug_even_range(planner->list.count, planner->request->tasks, task);

    if (kind == SNUG_BIND_SPREAD && !planner->list_is_cpus)
        range.end = MIN(range.end, range.first + planner->items_per_task);
    return range;
}

static bool fill_share(const struct planner *planner, struct snug_range range,
                       struct snug_task_share *share)
{
    hwloc_topology_t machine = planner->list.machine;
    hwloc_const_nodeset_t allowed = hwloc_topology_get_allowed_nodeset(machine);
    int failed = 0;

    share->cpus = hwloc_bitmap_alloc();
    share->mems = hwloc_bitmap_alloc();
    if (!share->cpus || !share->mems)
        return false;
    for (uint32_t i = range.first; i < range.end; i++) {
        hwloc_obj_t numa = snug_local_numa_node(planner->list.items[i]);

        failed |= hwloc_bitmap_or(share->cpus, share->cpus, planner->list.items[i]->cpuset);
        if (numa && hwloc_bitmap_isset(allowed, numa->os_index))
            failed |= hwloc_bitmap_set(share->mems, numa->os_index);
    }
    failed |= hwloc_bitmap_and(share->cpus, share->cpus, planner->usable);
    if (hwloc_bitmap_iszero(share->mems))
        failed |= hwloc_bitmap_copy(share->mems, allowed);

    share->threads = snug_count_threads(machine, share->cpus, planner->request->thread_per_cpu);
    if (planner->is_unbound)
        share->threads = MAX(1, share->threads / planner->request->tasks);
    return !failed;
}

static struct snug_plan *make_plan(const struct planner *planner, struct snug_error *error)
{
    const uint32_t tasks = planner->request->tasks;
    struct snug_plan *const plan = calloc(1, sizeof(*plan) + tasks * sizeof(plan->shares[0]));
    bool is_filled = plan != NULL;

    for (uint32_t task = 0; is_filled && task < tasks; task++)
        is_filled = fill_share(planner, range_of(planner, task), &plan->shares[plan->tasks++]);
    if (is_filled && snug_follows_hardware(planner->request->strategy) &&
        planner->request->distribution == SNUG_SOCKETS_CYCLIC)
        is_filled = snug_deal_over_sockets(planner->list.machine, plan->shares, tasks,
                                           sizeof(plan->shares[0]), cpus_of_share);
    if (is_filled)
        return plan;
    snug_plan_destroy(plan);
    snug_fail(error, "out of memory");
    return NULL;
}

struct snug_plan *snug_plan_create(hwloc_topology_t machine,
                                   const struct snug_bind_request *request,
                                   struct snug_error *error)
{
    struct planner planner = {.request = request};
    struct snug_plan *plan = NULL;

    if (request->tasks < 1 || request->tasks > SNUG_MOST_TASKS)
        snug_fail(error, "a host takes 1 to %d tasks, not %u", SNUG_MOST_TASKS, request->tasks);
    else if (!snug_next_core(machine, request->cpus, NULL))
        snug_fail(error, "the machine has no online CPU %.200s",
                  snug_format_set(request->cpus).text);
    else if (find_usable_cpus(&planner, machine, error) &&
             snug_core_list_init(machine, planner.usable, &planner.list, error) &&
             prepare_list(&planner, error))
        plan = make_plan(&planner, error);
    hwloc_bitmap_free(planner.usable);
    free(planner.list.items);
    free(planner.starts);
    return plan;
}

void snug_plan_destroy(struct snug_plan *plan)
{
    for (uint32_t task = 0; plan && task < plan->tasks; task++) {
        hwloc_bitmap_free(plan->shares[task].cpus);
        hwloc_bitmap_free(plan->shares[task].mems);
    }
    free(plan);
}
