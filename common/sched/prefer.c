/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/sched/prefer.h"

#include "common/place/idle.h"
#include "common/place/locality.h"
#include "common/place/plan.h"
#include "common/place/supply.h"

static struct snug_layout plan_on(const struct snug_query *query, struct snug_what_if what_if,
                                  const snug_bits *nodes)
{
    const struct snug_survey survey = snug_survey(query, what_if, nodes);

    return snug_plan(query, &survey);
}

static bool meets_preference(const struct snug_query *query, struct snug_what_if what_if,
                             const struct snug_layout *plan)
{
    for (const struct snug_share *share = plan->shares; share < plan->shares + plan->count;
         share++) {
        if (snug_preferred_room(query, what_if, share->id,
                                snug_free_supply(query, what_if, share->id),
                                share->tasks) < share->tasks)
            return false;
    }
    return true;
}

/* Returns whether `plan` now meets the preference. */
static bool plan_again(struct snug_start_plan *plan, const struct snug_survey *survey,
                       struct snug_preference preference)
{
    struct snug_what_if what_if = survey->what_if;

    what_if.preference = preference;
    if (meets_preference(plan->query, what_if, &plan->layout))
        return true;

    struct snug_layout other = plan_on(plan->query, what_if, survey->nodes);

    if (!other.count ||
        snug_cost_compare(&other.cost, &plan->layout.cost, SNUG_COST_UNEVENNESS) > 0)
        return false;
    /* The nodes have more room than the planner was told. */
    for (uint32_t i = 0; other.count > 1 && i < other.count; i++)
        other.shares[i].is_exact = true;
    other.fewest = plan->layout.fewest;
    other.reason = plan->layout.reason;
    plan->layout = other;
    return true;
}

static bool plan_for_locality(struct snug_start_plan *plan, const struct snug_survey *survey,
                              struct snug_preference preference)
{
    preference.is_local = true;
    preference.level = plan->query->cluster->knows_inner_domains ? 0 : SNUG_SOCKET_LEVEL;
    while (preference.level < SNUG_LEVELS && !plan_again(plan, survey, preference))
        preference.level++;
    return preference.level < SNUG_LEVELS;
}

static struct snug_start_plan plan_without_crowding(const struct snug_query *query,
                                                    const struct snug_survey *survey)
{
    struct snug_layout layout = snug_plan(query, survey);

    if (layout.count && snug_may_crowd_a_node(query, &layout))
        query = snug_with_tasks_per_node_limit(query);

    const uint32_t most = query->job.shape.demand.most_tasks_per_node;

    if (layout.count && most &&
        (layout.shares[0].tasks > most || layout.count < query->job.shape.request.min_nodes)) {
        layout = plan_on(query, survey->what_if, survey->nodes);
        layout.reason = "its request is for each node";
    }
    for (uint32_t i = 0; layout.count > 1 && i < layout.count; i++)
        layout.shares[i].is_exact |= layout.shares[i].tasks == most;
    return (struct snug_start_plan){query, layout};
}

static enum snug_left_for_gpu most_to_leave(const struct snug_query *query)
{
    if (!query->cluster->has_gpus)
        return SNUG_LEAVES_NOTHING;
    return query->job.has_memory_scheduled ? SNUG_LEAVES_ITS_MEMORY : SNUG_LEAVES_A_CORE;
}

struct snug_start_plan snug_plan_start(const struct snug_query *query,
                                       const struct snug_survey *survey)
{
    const struct snug_demand *const demand = &query->job.shape.demand;
    const bool locality_matters =
        snug_has_choice_of_cores(query) && (demand->cpus_per_task > 1 || demand->gres_is_gpu);
    const struct snug_preference on_shared_gpu = {.share = SNUG_SHARE_ON_SHARED_GPU};
    struct snug_start_plan plan = plan_without_crowding(query, survey);
    struct snug_preference preference = survey->what_if.preference;

    if (!snug_may_start_on(query, &plan.layout))
        return (struct snug_start_plan){.query = query};
    if (preference.share && plan_again(&plan, survey, on_shared_gpu))
        preference = on_shared_gpu;
    preference.for_gpus = most_to_leave(query);
    while (preference.for_gpus && !plan_again(&plan, survey, preference))
        preference.for_gpus--;
    /* A task is slowed for all of its run, while a GPU may be stranded only for a moment. */
    while (locality_matters && !plan_for_locality(&plan, survey, preference) && preference.for_gpus)
        preference.for_gpus--;
    return plan;
}
