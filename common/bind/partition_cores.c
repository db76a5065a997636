/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/bind/partition_cores.h"

#include <stddef.h>
#include <stdlib.h>
#include <sys/param.h>

/* The costs of a split, in order of importance. */
enum { DEPTH, MAJORS_INSIDE_TASKS, IMBALANCE, DISTANCE_FROM_MIDDLE, CRITERIA };

struct segment {
    const struct snug_boundary *boundaries;
    int64_t cores;
    int64_t tasks;
    int64_t least;
};

struct split {
    int64_t cores_before;
    int64_t tasks_before;
    int64_t cost[CRITERIA];
};

static bool is_cheaper(const struct split *split, const struct split *other)
{
    for (size_t i = 0; i < CRITERIA; i++) {
        if (split->cost[i] != other->cost[i])
            return split->cost[i] < other->cost[i];
    }
    return false;
}

static int64_t clamp(int64_t value, int64_t one_end, int64_t other_end)
{
    return MAX(MIN(one_end, other_end), MIN(value, MAX(one_end, other_end)));
}

/* A domain lies between two major boundaries. Each should get at least one task. */
static void try_split(const struct segment *segment, int64_t at, int64_t domains_before,
                      int64_t domains_after, struct split *best)
{
    const int64_t fewest = MAX(1, segment->tasks - (segment->cores - at) / segment->least);
    const int64_t most = MIN(segment->tasks - 1, at / segment->least);
    const int64_t rounded_down = segment->tasks * at / segment->cores;

    for (int64_t fair = rounded_down; fewest <= most && fair <= rounded_down + 1; fair++) {
        const int64_t before =
            clamp(clamp(fair, domains_before, segment->tasks - domains_after), fewest, most);
        const int64_t after = segment->tasks - before;
        const struct split split = {
            .cores_before = at,
            .tasks_before = before,
            .cost[DEPTH] = segment->boundaries[at].depth,
            .cost[MAJORS_INSIDE_TASKS] =
                MAX(0, domains_before - before) + MAX(0, domains_after - after),
            .cost[IMBALANCE] = llabs(before * segment->cores - segment->tasks * at),
            .cost[DISTANCE_FROM_MIDDLE] = llabs(segment->cores - 2 * at),
        };

        if (best->tasks_before == 0 || is_cheaper(&split, best))
            *best = split;
    }
}

/* A valid split always exists: the one that gives the first task exactly `least` cores. */
static struct split best_split(const struct segment *segment)
{
    struct split best = {0};
    int64_t majors_before = 0;
    int64_t majors_after = 0;

    for (int64_t at = 1; at < segment->cores; at++)
        majors_after += segment->boundaries[at].is_major;
    for (int64_t at = 1; at < segment->cores; at++) {
        majors_after -= segment->boundaries[at].is_major;
        try_split(segment, at, majors_before + 1, majors_after + 1, &best);
        majors_before += segment->boundaries[at].is_major;
    }
    return best;
}

/*
 * A segment whose best split is at a minor boundary. Its minimum share is fixed once for all its
 * tasks (those before `end`), so that nested splits cannot shrink a task again and again.
 */
struct minor_segment {
    uint32_t end;
    int64_t least;
};

static struct split choose_split(struct segment segment, uint32_t task, struct minor_segment *minor)
{
    if (task >= minor->end) {
        const struct split split = best_split(&segment);
        const int64_t even = segment.cores / segment.tasks;

        if (segment.boundaries[split.cores_before].is_major)
            return split;
        minor->end = task + (uint32_t)segment.tasks;
        minor->least = MAX(segment.least, even - even / 4);
    }
    segment.least = minor->least;
    return best_split(&segment);
}

void snug_partition_cores(const struct snug_boundary *boundaries, uint32_t cores, uint32_t tasks,
                          uint32_t least, uint32_t *starts)
{
    struct minor_segment minor = {0};

    /* Only the first task starts at 0, so for the others 0 means "not yet split". */
    for (uint32_t task = 0; task < tasks; task++)
        starts[task] = 0;
    starts[tasks] = cores;

    for (uint32_t task = 0; task < tasks; task++) {
        uint32_t end = task + 1;

        while (end < tasks && starts[end] == 0)
            end++;
        while (end > task + 1) {
            const struct segment segment = {boundaries + starts[task], starts[end] - starts[task],
                                            end - task, least};
            const struct split split = choose_split(segment, task, &minor);

            end = task + (uint32_t)split.tasks_before;
            starts[end] = starts[task] + (uint32_t)split.cores_before;
        }
    }
}

struct snug_range snug_even_range(uint32_t count, uint32_t tasks, uint32_t task)
{
    const uint32_t first = (uint32_t)((uint64_t)count * task / tasks);
    const uint32_t end = (uint32_t)((uint64_t)count * (task + 1) / tasks);

    return (struct snug_range){first, MAX(end, first + 1)};
}
