/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/bind/plan.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/bind/cut.h"
#include "common/bind/machine.h"
#include "common/bind/row.h"
#include "common/bind/sets.h"
#include "common/text.h"

struct planner {
    const struct snug_bind_demand *demand;
    hwloc_cpuset_t usable;
    struct snug_row row;
    bool row_is_cpus;
    uint32_t asked;   /* places that hold a task's cpus_per_task */
    uint32_t *starts; /* from snug_cut_row(), or NULL for even runs */
};

uint32_t snug_count_threads(hwloc_topology_t machine, hwloc_const_cpuset_t cpus,
                            bool thread_per_cpu)
{
    return thread_per_cpu ? (uint32_t)hwloc_bitmap_weight(cpus) : snug_count_cores(machine, cpus);
}

static bool find_usable_cpus(struct planner *planner, hwloc_topology_t machine,
                             struct snug_error *error)
{
    const struct snug_bind_demand *const demand = planner->demand;

    planner->usable = hwloc_bitmap_alloc();
    if (!planner->usable || hwloc_bitmap_andnot(planner->usable, demand->cpus,
                                                hwloc_topology_get_topology_cpuset(machine)) != 0)
        return snug_fail(error, "out of memory");
    if (!hwloc_bitmap_iszero(planner->usable))
        return snug_fail(error, "the machine has no online CPU %.200s",
                         snug_format_set(planner->usable).text);
    if (hwloc_bitmap_copy(planner->usable, demand->cpus) != 0)
        return snug_fail(error, "out of memory");
    if (demand->threads_per_core)
        snug_limit_threads(machine, planner->usable, demand->threads_per_core);
    return true;
}

static bool pick_cores(struct planner *planner, struct snug_error *error)
{
    const struct snug_bind_demand *const demand = planner->demand;
    const uint32_t available = planner->row.count;

    if (!snug_row_pick(&planner->row, demand->strategy, demand->tasks * planner->asked, error))
        return false;
    if (planner->row.count < MIN(demand->tasks, available))
        return snug_fail(error,
                         "%u tasks would share %u core%s while others idle; the request must "
                         "cover all the tasks on a host",
                         demand->tasks, planner->row.count, snug_plural(planner->row.count));
    return true;
}

static struct snug_seam seam_between(const struct planner *planner, hwloc_obj_t one,
                                     hwloc_obj_t other)
{
    hwloc_topology_t machine = planner->row.machine;
    const hwloc_obj_type_t unit = planner->row_is_cpus ? HWLOC_OBJ_CORE : HWLOC_OBJ_PACKAGE;

    return (struct snug_seam){
        .depth = hwloc_get_common_ancestor_obj(machine, one, other)->depth,
        .is_major = snug_home_node(one) != snug_home_node(other) ||
                    hwloc_get_ancestor_obj_by_type(machine, unit, one) !=
                        hwloc_get_ancestor_obj_by_type(machine, unit, other),
    };
}

/* A task always keeps more than half of an even share, and what it asked for. */
static bool cut_row(struct planner *planner, struct snug_error *error)
{
    const struct snug_row *const row = &planner->row;
    const uint32_t tasks = planner->demand->tasks;
    const uint32_t even = row->count / tasks;
    const uint32_t least = planner->row_is_cpus ? 1 : MIN(even, MAX(even / 2 + 1, planner->asked));
    struct snug_seam *const seams = calloc(row->count, sizeof(*seams));

    planner->starts = calloc(tasks + 1, sizeof(*planner->starts));
    if (!seams || !planner->starts) {
        free(seams);
        return snug_fail(error, "out of memory");
    }
    for (uint32_t i = 1; i < row->count; i++)
        seams[i] = seam_between(planner, row->places[i - 1], row->places[i]);
    snug_cut_row(seams, row->count, tasks, least, planner->starts);
    free(seams);
    return true;
}

static bool arrange_row(struct planner *planner, struct snug_error *error)
{
    const struct snug_bind_demand *const demand = planner->demand;
    const enum snug_strategy_kind kind = demand->strategy->kind;
    const bool follows_hardware = kind == SNUG_BIND_AUTO || kind == SNUG_BIND_SPREAD;
    const uint64_t cpus = (uint64_t)hwloc_bitmap_weight(planner->usable);
    const uint64_t wanted = MIN(cpus, MAX(1, demand->cpus_per_task));

    if (kind == SNUG_BIND_NONE)
        return true;
    planner->asked = (uint32_t)howmany(wanted * planner->row.count, cpus);
    if (!follows_hardware && !pick_cores(planner, error))
        return false;
    planner->row_is_cpus = demand->tasks > planner->row.count;
    if (planner->row_is_cpus && !snug_row_use_cpus(&planner->row, planner->usable, error))
        return false;
    /* Cores may differ in their number of CPUs, so even runs of CPUs could straddle two. */
    if (demand->tasks <= planner->row.count && (follows_hardware || planner->row_is_cpus))
        return cut_row(planner, error);
    return true;
}

static struct snug_run run_of(const struct planner *planner, uint32_t task)
{
    const enum snug_strategy_kind kind = planner->demand->strategy->kind;

    if (kind == SNUG_BIND_NONE)
        return (struct snug_run){0, planner->row.count};
    if (!planner->starts)
        return snug_even_run(planner->row.count, planner->demand->tasks, task);

    struct snug_run run = {planner->starts[task], planner->starts[task + 1]};

    if (kind == SNUG_BIND_SPREAD && !planner->row_is_cpus)
        run.end = MIN(run.end, run.first + planner->asked);
    return run;
}

static bool fill_share(const struct planner *planner, struct snug_run run,
                       struct snug_task_share *share)
{
    hwloc_topology_t machine = planner->row.machine;
    hwloc_const_nodeset_t allowed = hwloc_topology_get_allowed_nodeset(machine);
    int failed = 0;

    share->cpus = hwloc_bitmap_alloc();
    share->mems = hwloc_bitmap_alloc();
    if (!share->cpus || !share->mems)
        return false;
    for (uint32_t i = run.first; i < run.end; i++) {
        hwloc_obj_t home = snug_home_node(planner->row.places[i]);

        failed |= hwloc_bitmap_or(share->cpus, share->cpus, planner->row.places[i]->cpuset);
        if (home && hwloc_bitmap_isset(allowed, home->os_index))
            failed |= hwloc_bitmap_set(share->mems, home->os_index);
    }
    failed |= hwloc_bitmap_and(share->cpus, share->cpus, planner->usable);
    if (hwloc_bitmap_iszero(share->mems))
        failed |= hwloc_bitmap_copy(share->mems, allowed);

    share->threads = snug_count_threads(machine, share->cpus, planner->demand->thread_per_cpu);
    if (planner->demand->strategy->kind == SNUG_BIND_NONE)
        share->threads = MAX(1, share->threads / planner->demand->tasks);
    return !failed;
}

static struct snug_plan *deal_shares(const struct planner *planner, struct snug_error *error)
{
    const uint32_t tasks = planner->demand->tasks;
    struct snug_plan *const plan = calloc(1, sizeof(*plan) + tasks * sizeof(plan->shares[0]));
    bool is_dealt = plan != NULL;

    for (uint32_t task = 0; is_dealt && task < tasks; task++)
        is_dealt = fill_share(planner, run_of(planner, task), &plan->shares[plan->tasks++]);
    if (is_dealt)
        return plan;
    snug_plan_destroy(plan);
    snug_fail(error, "out of memory");
    return NULL;
}

struct snug_plan *snug_plan_create(hwloc_topology_t machine, const struct snug_bind_demand *demand,
                                   struct snug_error *error)
{
    struct planner planner = {.demand = demand};
    struct snug_plan *plan = NULL;

    if (demand->tasks < 1 || demand->tasks > SNUG_MOST_TASKS)
        snug_fail(error, "a host takes 1 to %d tasks, not %u", SNUG_MOST_TASKS, demand->tasks);
    else if (!snug_next_core(machine, demand->cpus, NULL))
        snug_fail(error, "the machine has no online CPU %.200s",
                  snug_format_set(demand->cpus).text);
    else if (find_usable_cpus(&planner, machine, error) &&
             snug_row_of_cores(machine, planner.usable, &planner.row, error) &&
             arrange_row(&planner, error))
        plan = deal_shares(&planner, error);
    hwloc_bitmap_free(planner.usable);
    free(planner.row.places);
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
