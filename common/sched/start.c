/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/sched/start.h"

#include "common/place/plan.h"
#include "common/place/supply.h"
#include "common/sched/grant.h"
#include "common/sched/prefer.h"
#include "common/sched/share.h"
#include "common/sched/shortlist.h"

bool snug_follows_timeline(const struct snug_query *query)
{
    const uint32_t no_bar = 1U << SNUG_CHOSE_WHOLE_NODES | 1U << SNUG_CHOSE_PER_SOCKET_COUNT;

    return (snug_is_planned(query) || snug_may_pick_nodes(query, no_bar)) &&
           !query->job.may_share_cores && !query->question.has_soft_time_limits &&
           (query->cluster->snug_preempts || !query->question.has_candidates);
}

static bool removes_a_victim(struct snug_what_if what_if)
{
    for (size_t i = 0; i < what_if.victims.count; i++) {
        if (what_if.victims.items[i].is_removed)
            return true;
    }
    return false;
}

static struct snug_start by_plan(const struct snug_query *query, const struct snug_survey *survey)
{
    const struct snug_what_if what_if = survey->what_if;
    const struct snug_start_plan plan =
        query->question.purpose == SNUG_TO_START
            ? snug_plan_start(query, survey)
            : (struct snug_start_plan){query, snug_plan(query, survey)};
    const struct snug_layout *const layout = &plan.layout;

    for (uint32_t i = 0; i < layout->count && snug_rules_limit_room(query, what_if); i++)
        layout->shares[i].is_exact |=
            snug_cores_kept(plan.query, what_if, layout->shares[i].id) > 0;
    return (struct snug_start){
        .grant = snug_unless_slurm_does_better(
            layout->count ? snug_grant_layout(plan.query, what_if, layout) : NULL, survey->nodes,
            layout),
        .layout_reason = layout->reason};
}

/* The nodes that could hold a task if the model were wrong in all but free cores. Else NULL. */
static const snug_bits *nodes_with_free_cores(const struct snug_query *query,
                                              const struct snug_survey *survey)
{
    const struct snug_demand *const demand = &query->job.shape.demand;
    snug_bits *const nodes = snug_bits_in(query->arena, query->cluster->node_count);
    uint64_t cpus = 0;

    for (const struct snug_like_nodes *run = survey->runs; run < survey->runs + survey->run_count;
         run++) {
        const struct snug_supply *const idle = &query->cluster->nodes[run->first].facts.idle;
        const uint32_t on_each = run->cores * idle->threads;

        if (on_each < demand->cpus_per_task ||
            (demand->whole_node && survey->what_if.usage->nodes[run->first].running_jobs))
            continue;
        cpus += (uint64_t)(run->end - run->first) * on_each;
        for (uint32_t node = run->first; node < run->end; node++)
            snug_bits_put(nodes, node, true);
    }
    return cpus >= snug_cpus_needed(query) ? nodes : NULL;
}

/* False if the search is not worth making. It may narrow the offer. */
static bool prepare_search(const struct snug_query *query, const struct snug_survey *survey,
                           struct snug_offer *offer)
{
    const struct snug_question *const question = &query->question;
    const uint32_t count = query->cluster->node_count;
    const bool has_victims = survey->what_if.victims.count;

    if (question->purpose == SNUG_TO_START || has_victims) {
        /* cons_tres would name no victim on a node that a rule has taken from the offer. */
        offer->lets_slurm_preempt =
            !query->cluster->snug_preempts && !has_victims &&
            snug_bits_count(offer->nodes, count) == snug_bits_count(question->offered, count);
        return true;
    }
    /* The estimate will find a start now too, but victims must not be chosen before that. */
    if (!snug_follows_timeline(query))
        return query->cluster->snug_preempts && question->has_candidates;
    /* The plan may have been wrong. cons_tres is slow to see that a node is full. */
    offer->nodes = nodes_with_free_cores(query, survey);
    return offer->nodes;
}

static struct snug_start by_search(const struct snug_query *query, const struct snug_survey *survey)
{
    struct snug_offer offer = {.nodes = survey->nodes, .survey = survey};
    const struct snug_grant *const slurms =
        prepare_search(query, survey, &offer)
            ? query->backend->confirm(query, survey->what_if, &offer)
            : NULL;

    /* Where jobs share cores, fewer nodes could mean more sharing, so Slurm's answer stays. */
    if (!slurms || slurms->preempts || query->skip_layout_reason || query->job.may_share_cores ||
        query->question.purpose != SNUG_TO_START || removes_a_victim(survey->what_if))
        return (struct snug_start){.grant = slurms};

    const struct snug_grant *const better = snug_better_slurms_choice(slurms);

    if (!better)
        return (struct snug_start){.grant = slurms};
    return (struct snug_start){
        .grant = better,
        .layout_reason = snug_slurm_picks_by_topology(query) ? "nodes chosen by Slurm's topology"
                         : query->job.shape.request.min_nodes > 1 ? "node count requested"
                                                                  : "fewest nodes"};
}

struct snug_start snug_try_start(const struct snug_query *query, struct snug_what_if what_if)
{
    struct snug_survey *const survey = snug_arena_reserve(query->arena, 1, sizeof(*survey));
    struct snug_start start = {0};

    *survey = snug_survey_open(query, what_if, query->question.offered);
    /* A job that has others removed does not start in this decision, so its layout can wait. */
    if (snug_is_planned(query) && !removes_a_victim(what_if))
        start = by_plan(query, survey);
    else if (!removes_a_victim(what_if))
        start.grant = query->job.shape.demand.gres_is_share ? snug_grant_share(query, survey)
                                                            : snug_grant_whole_nodes(query, survey);
    if (!start.grant)
        start = by_search(query, survey);
    start.room = survey->tally.room;
    return start;
}
