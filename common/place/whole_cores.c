/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Slurm allocates and bills whole cores, so a share that ends in the middle of a core wastes
 * hardware threads. This stage gives up a little evenness to avoid that.
 */
#include "common/minmax.h"
#include "common/place/planner.h"

static uint32_t cpus_per_core(const struct planner *planner, const struct snug_share *share)
{
    return snug_max(planner->nodes[share->id].cpus_per_core, 1);
}

/* The fewest tasks that fill whole cores on the share's node. */
static uint32_t tasks_per_whole_cores(const struct planner *planner, const struct snug_share *share)
{
    const uint64_t per_task = snug_max(planner->request.cpus_per_task, 1);
    uint32_t tasks = 1;

    while (tasks * per_task % cpus_per_core(planner, share))
        tasks++;
    return tasks;
}

/* The tasks beyond the last that ends on a whole core. */
static uint32_t odd_tasks(const struct planner *planner, const struct snug_share *share)
{
    return share->tasks % tasks_per_whole_cores(planner, share);
}

/* Moves exactly `tasks`, if `to` has the room and `from` keeps one. */
static bool move(const struct planner *planner, struct snug_share *from, struct snug_share *to,
                 uint32_t tasks)
{
    if (tasks >= from->tasks || to->tasks + tasks > planner->nodes[to->id].room)
        return false;
    from->tasks -= tasks;
    to->tasks += tasks;
    return true;
}

/* Both shares have odd tasks. Afterwards at most one has. */
static bool complete_core(const struct planner *planner, struct snug_share *from,
                          struct snug_share *to)
{
    const uint32_t missing = tasks_per_whole_cores(planner, to) - odd_tasks(planner, to);

    return move(planner, from, to, snug_min(missing, odd_tasks(planner, from)));
}

/* Moves tasks to or from a node on which any number of them fills whole cores. */
static void round_off(const struct planner *planner, struct snug_share *odd,
                      struct snug_share *shares, uint32_t count)
{
    const uint32_t excess = odd_tasks(planner, odd);
    const uint32_t missing = tasks_per_whole_cores(planner, odd) - excess;

    for (uint32_t i = 0; i < count; i++) {
        if (tasks_per_whole_cores(planner, &shares[i]) == 1 &&
            (move(planner, odd, &shares[i], excess) || move(planner, &shares[i], odd, missing)))
            return;
    }
}

bool planner_fill_cores(const struct planner *planner, struct snug_share *shares, uint32_t count)
{
    struct snug_share *odd = NULL;
    bool cores_differ = false;
    bool has_moved = false;

    for (struct snug_share *share = shares; share < shares + count; share++) {
        cores_differ |= cpus_per_core(planner, share) != cpus_per_core(planner, shares);
        if (odd && odd_tasks(planner, share))
            has_moved |= complete_core(planner, share, odd) || complete_core(planner, odd, share);
        if (odd_tasks(planner, share))
            odd = share;
        else if (odd && !odd_tasks(planner, odd))
            odd = NULL;
    }
    if (odd && cores_differ)
        round_off(planner, odd, shares, count);
    /* In each turn cons_tres gives a node as many tasks as fit on one of its cores, or else one. */
    return cores_differ || (has_moved && cpus_per_core(planner, shares) %
                                             snug_max(planner->request.cpus_per_task, 1));
}
