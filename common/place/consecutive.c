/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/place/consecutive.h"

/* Runs of consecutive nodes of one weight that all have room. */
struct stretch {
    const struct snug_like_nodes *first;
    const struct snug_like_nodes *last;
    uint64_t weight;
    uint64_t room;
};

static size_t find_stretches(const struct snug_survey *survey, const uint64_t *weights,
                             struct stretch *stretches)
{
    struct stretch *last = NULL;

    for (const struct snug_like_nodes *run = survey->runs; run < survey->runs + survey->run_count;
         run++) {
        const uint64_t weight = weights ? weights[run - survey->runs] : 0;

        if (!run->room)
            continue;
        if (!last || last->last->end != run->first || last->weight != weight) {
            last = last ? last + 1 : stretches;
            *last = (struct stretch){.first = run, .weight = weight};
        }
        last->last = run;
        last->room += (uint64_t)(run->end - run->first) * run->room;
    }
    return last ? (size_t)(last - stretches) + 1 : 0;
}

static bool holds(const struct stretch *stretch, const struct snug_taking *rest)
{
    return stretch->room >= rest->tasks &&
           stretch->last->end - stretch->first->first >= rest->min_nodes;
}

/* The lightest; then the smallest that holds the rest of the job, or else the largest. */
static bool is_better(const struct stretch *stretch, const struct stretch *best,
                      const struct snug_taking *rest)
{
    if (!stretch->room || !best->room)
        return stretch->room > 0;
    if (stretch->weight != best->weight)
        return stretch->weight < best->weight;
    if (holds(stretch, rest))
        return !holds(best, rest) || stretch->room < best->room;
    return stretch->room > best->room;
}

/* The run of the tightest nodes that hold the rest, or else the first. */
static const struct snug_like_nodes *first_to_take(const struct stretch *stretch,
                                                   const struct snug_taking *rest)
{
    const struct snug_like_nodes *tightest = stretch->first;

    for (const struct snug_like_nodes *run = stretch->first;
         rest->min_nodes <= 1 && run <= stretch->last; run++) {
        if (run->room >= rest->tasks &&
            (tightest->room < rest->tasks || run->room < tightest->room))
            tightest = run;
    }
    return tightest;
}

struct snug_taking snug_taking_of(const struct snug_query *query, const struct snug_survey *survey,
                                  const struct snug_request *request)
{
    return (struct snug_taking){
        .layout.shares = snug_arena_reserve(
            query->arena, snug_min(survey->tally.nodes, request->tasks), sizeof(struct snug_share)),
        .tasks = request->tasks,
        .min_nodes = snug_min(request->min_nodes, request->tasks),
        .more_nodes = request->max_nodes ? request->max_nodes : request->tasks,
    };
}

static void take_from(const struct stretch *stretch, struct snug_taking *taking)
{
    for (const struct snug_like_nodes *run = first_to_take(stretch, taking);
         run <= stretch->last && snug_can_take(taking); run++) {
        /* The last node that it may have must hold all the rest. */
        for (uint32_t node = run->first; node < run->end && snug_can_take(taking) &&
                                         (taking->more_nodes > 1 || run->room >= taking->tasks);
             node++)
            snug_take(taking, node, run->room);
    }
}

struct snug_layout snug_take_consecutive(const struct snug_query *query,
                                         const struct snug_survey *survey, const uint64_t *weights,
                                         const struct snug_request *request)
{
    struct stretch *const stretches =
        snug_arena_reserve(query->arena, survey->run_count, sizeof(*stretches));
    const size_t count = find_stretches(survey, weights, stretches);
    struct snug_taking taking = snug_taking_of(query, survey, request);

    for (size_t left = count; left && snug_can_take(&taking); left--) {
        struct stretch *best = stretches;

        for (size_t i = 1; i < count; i++) {
            if (is_better(&stretches[i], best, &taking))
                best = &stretches[i];
        }
        take_from(best, &taking);
        best->room = 0;
    }
    return snug_taken(&taking);
}
