/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/replay/slurm_choice.h"

#include "common/minmax.h"

/* Consecutive nodes of one weight that all have room. */
struct stretch {
    uint32_t first;
    uint32_t end;
    uint64_t weight;
    uint64_t room;
};

struct stretches {
    struct stretch *items;
    size_t count;
};

static struct stretches find_stretches(const struct snug_sched *sched)
{
    struct stretches stretches = {0};
    struct stretch *last = NULL;

    for (uint32_t i = 0; i < sched->run_count; i++) {
        const struct snug_like_nodes run = sched->runs[i];
        const uint64_t weight = sched->cluster->nodes[run.first].facts.weight;

        if (!last || last->end != run.first || last->weight != weight) {
            SNUG_APPEND(stretches, (struct stretch){.first = run.first, .weight = weight});
            last = &stretches.items[stretches.count - 1];
        }
        last->end = run.end;
        last->room += (uint64_t)(run.end - run.first) * sched->room[run.first];
    }
    return stretches;
}

/* The lightest; then the smallest that holds the rest of the job, or else the largest. */
static bool is_better(const struct stretch *stretch, const struct stretch *best, uint32_t rest)
{
    if (!stretch->room || !best->room)
        return stretch->room > 0;
    if (stretch->weight != best->weight)
        return stretch->weight < best->weight;
    if (stretch->room >= rest)
        return best->room < rest || stretch->room < best->room;
    return stretch->room > best->room;
}

/* The tightest node that holds the rest, or else the first. */
static uint32_t first_to_take(const struct snug_sched *sched, const struct stretch *stretch,
                              uint32_t rest)
{
    const uint16_t *const room = sched->room;
    uint32_t tightest = stretch->first;

    for (uint32_t i = 0; rest <= sched->tally.most_room && i < sched->run_count; i++) {
        const uint32_t node = sched->runs[i].first;

        if (node < stretch->first || node >= stretch->end)
            continue;
        if (room[node] >= rest && (room[tightest] < rest || room[node] < room[tightest]))
            tightest = node;
    }
    return tightest;
}

static uint32_t choose_by_room(const struct snug_sched *sched, struct snug_share *shares)
{
    const struct stretches stretches = find_stretches(sched);
    uint32_t count = 0;

    for (uint32_t rest = sched->job.shape.request.tasks; stretches.count && rest > 0;) {
        struct stretch *best = stretches.items;

        for (size_t i = 1; i < stretches.count; i++) {
            if (is_better(&stretches.items[i], best, rest))
                best = &stretches.items[i];
        }
        for (uint32_t node = first_to_take(sched, best, rest); node < best->end && rest; node++) {
            shares[count] =
                (struct snug_share){.id = node, .tasks = snug_min(sched->room[node], rest)};
            rest -= shares[count++].tasks;
        }
        best->room = 0;
    }
    free(stretches.items);
    return count;
}

/*
 * Surveys only the nodes that have room for the whole job. cons_tres tries
 * those with cores beside their free GPUs first.
 */
static bool survey_suitable(struct snug_sched *sched, const snug_bits *nodes, bool are_local)
{
    const uint32_t tasks = sched->job.shape.request.tasks;
    const struct snug_demand *const demand = &sched->job.shape.demand;
    const uint32_t count = sched->cluster->node_count;
    snug_bits *const suitable = snug_bits_create(count);
    struct snug_core_supply cores;

    snug_survey(sched, nodes, SNUG_SURVEY_FREE);
    for (uint32_t node = 0; snug_bits_next(nodes, count, &node); node++) {
        if (sched->room[node] < tasks)
            continue;
        if (are_local)
            snug_describe_cores(sched, node, &cores);
        snug_bits_put(suitable, node,
                      !are_local || snug_has_local_cores(&cores,
                                                         (struct snug_core_demand){
                                                             tasks, tasks * demand->cpus_per_task,
                                                             (uint32_t)demand->gres_per_node},
                                                         SNUG_SOCKET_LEVEL));
    }

    const bool suffice = snug_survey(sched, suitable, SNUG_SURVEY_FREE);

    free(suitable);
    return suffice;
}

uint32_t choose_as_slurm(struct snug_sched *sched, const struct snug_test *asked,
                         struct snug_share *shares)
{
    const struct snug_request *const request = &sched->job.shape.request;
    struct snug_layout layout;

    if (!sched->job.wants_gpus && request->min_nodes <= 1)
        return choose_by_room(sched, shares);

    if (request->min_nodes == 1 &&
        ((!asked->is_for_later && survey_suitable(sched, asked->nodes, true)) ||
         survey_suitable(sched, asked->nodes, false)))
        return choose_by_room(sched, shares);
    /* For a given number of nodes, the tightest stand in for Slurm's choice. */
    snug_plan(sched, asked->nodes, SNUG_SURVEY_FREE, &layout);

    const uint32_t count = layout.count;

    memcpy(shares, layout.shares, count * sizeof(*shares));
    snug_layout_release(&layout);
    return count;
}
