/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/bind/cut.h"

#include <stddef.h>
#include <stdlib.h>
#include <sys/param.h>

enum { DEPTH, MAJORS_LEFT_INSIDE, IMBALANCE, DISTANCE_FROM_MIDDLE, CRITERIA };

struct piece {
    const struct snug_seam *seams;
    int64_t places;
    int64_t tasks;
    int64_t least;
};

struct cut {
    int64_t places_before;
    int64_t tasks_before;
    int64_t cost[CRITERIA];
};

static bool is_cheaper(const struct cut *cut, const struct cut *other)
{
    for (size_t i = 0; i < CRITERIA; i++) {
        if (cut->cost[i] != other->cost[i])
            return cut->cost[i] < other->cost[i];
    }
    return false;
}

static int64_t clamp(int64_t value, int64_t one_end, int64_t other_end)
{
    return MAX(MIN(one_end, other_end), MIN(value, MAX(one_end, other_end)));
}

/* Parts are what the major seams divide each side into. Each wants a task of its own. */
static void try_cut(const struct piece *piece, int64_t at, int64_t parts_before,
                    int64_t parts_after, struct cut *best)
{
    const int64_t fewest = MAX(1, piece->tasks - (piece->places - at) / piece->least);
    const int64_t most = MIN(piece->tasks - 1, at / piece->least);
    const int64_t rounded_down = piece->tasks * at / piece->places;

    for (int64_t fair = rounded_down; fewest <= most && fair <= rounded_down + 1; fair++) {
        const int64_t before =
            clamp(clamp(fair, parts_before, piece->tasks - parts_after), fewest, most);
        const int64_t after = piece->tasks - before;
        const struct cut cut = {
            .places_before = at,
            .tasks_before = before,
            .cost[DEPTH] = piece->seams[at].depth,
            .cost[MAJORS_LEFT_INSIDE] = MAX(0, parts_before - before) + MAX(0, parts_after - after),
            .cost[IMBALANCE] = llabs(before * piece->places - piece->tasks * at),
            .cost[DISTANCE_FROM_MIDDLE] = llabs(piece->places - 2 * at),
        };

        if (best->tasks_before == 0 || is_cheaper(&cut, best))
            *best = cut;
    }
}

/* There always is one: the cut that gives the first task exactly its least. */
static struct cut best_cut(const struct piece *piece)
{
    struct cut best = {0};
    int64_t majors_before = 0;
    int64_t majors_after = 0;

    for (int64_t at = 1; at < piece->places; at++)
        majors_after += piece->seams[at].is_major;
    for (int64_t at = 1; at < piece->places; at++) {
        majors_after -= piece->seams[at].is_major;
        try_cut(piece, at, majors_before + 1, majors_after + 1, &best);
        majors_before += piece->seams[at].is_major;
    }
    return best;
}

/* The tasks before `end` lie where only minor seams are left to cut, and keep `least` each. */
struct settled {
    uint32_t end;
    int64_t least;
};

static struct cut choose_cut(struct piece piece, uint32_t task, struct settled *settled)
{
    if (task >= settled->end) {
        const struct cut cut = best_cut(&piece);
        const int64_t even = piece.places / piece.tasks;

        if (piece.seams[cut.places_before].is_major)
            return cut;
        settled->end = task + (uint32_t)piece.tasks;
        settled->least = MAX(piece.least, even - even / 4);
    }
    piece.least = settled->least;
    return best_cut(&piece);
}

void snug_cut_row(const struct snug_seam *seams, uint32_t places, uint32_t tasks, uint32_t least,
                  uint32_t *starts)
{
    struct settled settled = {0};

    /* Only the first task starts at 0, so for the others 0 means "not yet cut". */
    for (uint32_t task = 0; task < tasks; task++)
        starts[task] = 0;
    starts[tasks] = places;

    for (uint32_t task = 0; task < tasks; task++) {
        uint32_t end = task + 1;

        while (end < tasks && starts[end] == 0)
            end++;
        while (end > task + 1) {
            const struct piece piece = {seams + starts[task], starts[end] - starts[task],
                                        end - task, least};
            const struct cut cut = choose_cut(piece, task, &settled);

            end = task + (uint32_t)cut.tasks_before;
            starts[end] = starts[task] + (uint32_t)cut.places_before;
        }
    }
}

struct snug_run snug_even_run(uint32_t places, uint32_t tasks, uint32_t task)
{
    const uint32_t first = (uint32_t)((uint64_t)places * task / tasks);
    const uint32_t end = (uint32_t)((uint64_t)places * (task + 1) / tasks);

    return (struct snug_run){first, MAX(end, first + 1)};
}
