/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/replay/slurm_choice.h"

#include "common/place/consecutive.h"
#include "common/place/locality.h"
#include "common/place/plan.h"
#include "plugins/compat/conf_rules.h"
#include "tools/snug/replay/backend.h"
#include "tools/snug/replay/slurm_tree.h"

static bool has_local_cores(const struct snug_query *query, struct snug_what_if what_if,
                            uint32_t node)
{
    const struct snug_demand *const demand = &query->job.shape.demand;
    const uint32_t tasks = query->job.shape.request.tasks;
    const uint32_t threads = query->cluster->nodes[node].facts.idle.threads;
    struct snug_core_supply cores;
    snug_core_map free_cores;

    snug_describe_cores(query, what_if, node, free_cores, &cores);
    return snug_has_local_cores(&cores,
                                (struct snug_core_demand){tasks,
                                                          snug_cores_for(demand, tasks, threads),
                                                          (uint32_t)demand->gres_per_node},
                                SNUG_SOCKET_LEVEL);
}

/* Of only the nodes that have room for the whole job. */
static struct snug_survey survey_suitable(const struct snug_query *query,
                                          const struct snug_survey *all, bool are_local)
{
    snug_bits *const suitable = snug_bits_in(query->arena, query->cluster->node_count);

    for (const struct snug_like_nodes *run = all->runs; run < all->runs + all->run_count; run++) {
        for (uint32_t node = run->first;
             run->room >= query->job.shape.request.tasks && node < run->end; node++)
            snug_bits_put(suitable, node, !are_local || has_local_cores(query, all->what_if, node));
    }
    return snug_survey(query, all->what_if, suitable);
}

struct ranked_node {
    uint64_t weight;
    bool is_idle;
    struct snug_share share;
};

static int lightest_and_busy_first(const void *first, const void *second)
{
    const struct ranked_node *const a = first;
    const struct ranked_node *const b = second;

    if (a->weight != b->weight)
        return a->weight < b->weight ? -1 : 1;
    return a->is_idle != b->is_idle ? a->is_idle - b->is_idle : (a->share.id > b->share.id) * 2 - 1;
}

/* For a later start under bf_busy_nodes: in their order, but those that are idle now last. */
static struct snug_layout choose_busy_first(const struct snug_query *query,
                                            const struct snug_survey *survey)
{
    const struct weighed_survey weighed = weigh_as_slurm(query, survey);
    const struct snug_survey *const all = &weighed.survey;
    const struct snug_cluster *const cluster = query->cluster;
    struct ranked_node *const nodes =
        snug_arena_reserve(query->arena, all->tally.nodes, sizeof(*nodes));
    struct snug_layout layout = {
        .shares = snug_arena_reserve(query->arena, all->tally.nodes, sizeof(*layout.shares))};
    size_t count = 0;

    for (const struct snug_like_nodes *run = all->runs; run < all->runs + all->run_count; run++) {
        for (uint32_t node = run->first; run->room && node < run->end; node++)
            nodes[count++] = (struct ranked_node){weighed.weights[run - all->runs],
                                                  !cluster->usage.nodes[node].running_jobs,
                                                  {.id = node, .tasks = run->room}};
    }
    qsort(nodes, count, sizeof(*nodes), lightest_and_busy_first);
    for (uint64_t room = 0; room < query->job.shape.request.tasks; layout.count++) {
        layout.shares[layout.count] = nodes[layout.count].share;
        room += nodes[layout.count].share.tasks;
    }
    return layout;
}

/* Leaves the nodes with the least room out, in a copy of the runs. False if none is left. */
static bool drop_least_roomy(const struct snug_query *query, struct snug_survey *survey)
{
    uint32_t least = UINT32_MAX;
    bool has_roomier = false;

    survey->runs =
        snug_arena_copy(query->arena, survey->runs, survey->run_count, sizeof(*survey->runs));
    for (uint32_t i = 0; i < survey->run_count; i++)
        least = survey->runs[i].room ? snug_min(least, survey->runs[i].room) : least;
    for (uint32_t i = 0; i < survey->run_count; i++) {
        survey->runs[i].room = survey->runs[i].room == least ? 0 : survey->runs[i].room;
        has_roomier |= survey->runs[i].room > 0;
    }
    return has_roomier;
}

/* If the job runs out of nodes before it has the room, cons_tres tries again with roomier ones. */
static struct snug_layout search(const struct snug_query *query, const struct snug_survey *survey,
                                 const struct snug_request *request)
{
    const struct backend *const backend = query->context;
    struct weighed_survey weighed = weigh_as_slurm(query, survey);
    struct snug_layout layout;

    do {
        layout = query->cluster->tree
                     ? take_by_tree(query, &backend->model->scenario->switches, &weighed, request)
                     : snug_take_consecutive(query, &weighed.survey, weighed.weights, request);
    } while (!layout.count && drop_least_roomy(query, &weighed.survey));
    return layout;
}

/* It leaves such nodes out one by one, and so may still find what search() does not. */
static struct snug_layout choose_among(const struct snug_query *query,
                                       const struct snug_survey *survey,
                                       const struct snug_request *request)
{
    const struct snug_layout layout = search(query, survey, request);

    if (layout.count)
        return layout;

    struct snug_query counted = *query;

    counted.job.shape.request = *request;
    counted.job.shape.request.style = SNUG_STYLE_PACK;
    return snug_plan(&counted, survey);
}

static bool takes_busy_first(const struct snug_query *query, const struct snug_offer *offer)
{
    return offer->is_for_later && query->question.prefers_busy_nodes;
}

static struct snug_layout choose_first_lightest(const struct snug_query *query,
                                                const struct snug_survey *suitable)
{
    const struct weighed_survey weighed = weigh_as_slurm(query, suitable);
    struct snug_taking taking = snug_taking_of(query, suitable, &query->job.shape.request);
    uint32_t best = 0;

    for (uint32_t i = 1; i < weighed.survey.run_count; i++)
        best = weighed.weights[i] < weighed.weights[best] ? i : best;
    snug_take(&taking, weighed.survey.runs[best].first, taking.tasks);
    return taking.layout;
}

static struct snug_layout choose_one_node(const struct snug_query *query,
                                          const struct snug_survey *all,
                                          const struct snug_offer *offer)
{
    const struct snug_request *const request = &query->job.shape.request;
    /* cons_tres first tries the nodes with cores beside their free GPUs. */
    struct snug_survey suitable =
        survey_suitable(query, all, query->job.wants_gpus && !offer->is_for_later);

    if (!suitable.suffices)
        suitable = survey_suitable(query, all, false);
    if (takes_first_single_node())
        return choose_first_lightest(query, &suitable);
    /* It picks the cores of a job with GPUs before the node, so all nodes seem to fit alike. */
    for (uint32_t i = 0; query->job.wants_gpus && i < suitable.run_count; i++)
        suitable.runs[i].room = (uint16_t)request->tasks;
    return takes_busy_first(query, offer) ? choose_busy_first(query, &suitable)
                                          : choose_among(query, &suitable, request);
}

struct snug_layout choose_as_slurm(const struct snug_query *query, struct snug_what_if what_if,
                                   const struct snug_offer *offer)
{
    const struct snug_survey all =
        offer->survey ? *offer->survey : snug_survey(query, what_if, offer->nodes);

    if (!all.suffices)
        return (struct snug_layout){0};

    struct snug_request request = snug_request_under(query, what_if);

    if (offer->node_count)
        request.min_nodes = request.max_nodes = offer->node_count;
    if (!snug_tally_suffices(&all.tally, &request, 0))
        return (struct snug_layout){0};
    if (query->job.shape.request.max_nodes == 1 ||
        (takes_first_single_node() && (request.max_nodes == 1 || request.tasks == 1)))
        return choose_one_node(query, &all, offer);
    if (takes_busy_first(query, offer) && request.min_nodes <= 1 && !request.max_nodes &&
        !query->cluster->tree)
        return choose_busy_first(query, &all);
    return choose_among(query, &all, &request);
}
