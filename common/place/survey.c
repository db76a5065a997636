/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/place/survey.h"

#include "common/minmax.h"
#include "common/place/locality.h"
#include "common/place/supply.h"

struct snug_like_nodes snug_survey_node(const struct snug_query *query, struct snug_what_if what_if,
                                        uint32_t node)
{
    const struct snug_supply supply = snug_free_supply(query, what_if, node);
    const bool is_barred_by_a_job = query->job.shape.demand.whole_node && !what_if.victims.count &&
                                    what_if.usage && supply.cores < supply.all_cores &&
                                    what_if.usage->nodes[node].busy_cores;
    uint32_t room = snug_room_on(query, what_if, node, &supply);

    if (what_if.preference.share || what_if.preference.for_gpus || what_if.preference.is_local)
        room = snug_preferred_room(query, what_if, node, supply,
                                   snug_min(room, query->job.shape.request.tasks));
    return (struct snug_like_nodes){
        .first = node,
        .end = node + 1,
        .room = (uint16_t)room,
        .cores = is_barred_by_a_job ? 0 : (uint16_t)supply.cores,
        .gpus = (uint16_t)supply.gpus,
        .gres = (uint32_t)snug_min64(supply.gres, UINT32_MAX),
        .memory = (uint32_t)snug_min64(supply.memory, UINT32_MAX),
    };
}

void snug_tally_run(const struct snug_query *query, struct snug_tally *tally,
                    const struct snug_like_nodes *run, int sign)
{
    const int count = sign * (int)(run->end - run->first);
    const uint32_t cpus = run->cores * query->cluster->nodes[run->first].facts.idle.threads;

    if (cpus >= query->job.shape.demand.cpus_per_task) {
        tally->nodes_with_cpus += (uint32_t)count;
        tally->free_cpus += (uint64_t)count * cpus;
    }
    snug_tally_add(tally, run->room, run->gres, count);
}

bool snug_tally_is_enough(const struct snug_query *query, struct snug_what_if what_if,
                          const struct snug_tally *tally)
{
    if (tally->room < query->job.shape.request.tasks)
        return false;

    const struct snug_request request = snug_request_under(query, what_if);

    return snug_tally_suffices(tally, &request, query->job.shape.demand.gres_per_job);
}

static uint32_t end_of_same_preemptability(const struct snug_query *query, uint32_t first,
                                           uint32_t limit)
{
    const snug_bits *const nodes = query->job.displaceable_on;
    uint32_t end = nodes ? first + 1 : limit;

    while (end < limit && snug_bits_has(nodes, end) == snug_bits_has(nodes, first))
        end++;
    return end;
}

/* On a large cluster most nodes are like the one before. `ordinary` are those without a victim. */
static uint32_t end_of_run(const struct snug_query *query, struct snug_what_if what_if,
                           const snug_bits *ordinary, const struct snug_like_nodes *run)
{
    const bool cores_matter = what_if.preference.is_local &&
                              run->cores < query->cluster->nodes[run->first].facts.idle.all_cores;

    if (cores_matter || !snug_can_use_node_totals(query) || !snug_bits_has(ordinary, run->first))
        return run->end;
    return end_of_same_preemptability(
        query, run->first,
        snug_cluster_end_of_like_nodes(query->cluster, what_if.usage, ordinary, run->first,
                                       query->job.has_memory_scheduled));
}

struct snug_survey snug_survey(const struct snug_query *query, struct snug_what_if what_if,
                               const snug_bits *nodes)
{
    const struct snug_cluster *const cluster = query->cluster;
    const uint32_t count = cluster->node_count;
    const uint32_t most_room =
        (uint32_t)snug_min64((uint64_t)cluster->most_cores * cluster->most_threads, SNUG_MOST_ROOM);
    const snug_bits *const with_victims = snug_nodes_of_victims(what_if);
    snug_bits *const ordinary = snug_bits_clone(query->arena, nodes, count);
    snug_bits *surveyed = ordinary;

    if (what_if.usage)
        snug_bits_and(ordinary, what_if.usage->nodes_not_full, count);
    if (with_victims) {
        surveyed = snug_bits_clone(query->arena, nodes, count);
        snug_bits_and(surveyed, with_victims, count);
        snug_bits_or(surveyed, ordinary, count);
        snug_bits_and_not(ordinary, with_victims, count);
    }

    struct snug_survey survey = {
        .what_if = what_if,
        .nodes = nodes,
        .runs = snug_arena_reserve(query->arena, snug_bits_count(surveyed, count),
                                   sizeof(*survey.runs)),
        .tally.nodes_with_room = snug_arena_allocate(query->arena, most_room + 1, sizeof(uint32_t)),
        .tally.most_room = most_room,
    };

    for (uint32_t node = 0; snug_bits_next(surveyed, count, &node);) {
        struct snug_like_nodes run = snug_survey_node(query, what_if, node);

        node = run.end = end_of_run(query, what_if, ordinary, &run);
        snug_tally_run(query, &survey.tally, &run, 1);
        if (run.cores)
            survey.runs[survey.run_count++] = run;
    }
    survey.suffices = snug_tally_is_enough(query, what_if, &survey.tally);
    return survey;
}

struct snug_survey snug_survey_open(const struct snug_query *query, struct snug_what_if what_if,
                                    const snug_bits *nodes)
{
    return snug_survey(query, what_if, snug_open_among(query, what_if, nodes));
}

static int compare_with_run(const void *key, const void *item)
{
    const uint32_t node = *(const uint32_t *)key;
    const struct snug_like_nodes *const run = item;

    return (node >= run->end) - (node < run->first);
}

struct snug_like_nodes snug_surveyed(const struct snug_survey *survey, uint32_t node)
{
    const struct snug_like_nodes *const run =
        bsearch(&node, survey->runs, survey->run_count, sizeof(*run), compare_with_run);

    return run ? *run : (struct snug_like_nodes){0};
}
