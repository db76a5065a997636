/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Describes the surveyed nodes to the planner. */
#ifndef SNUG_PLAN_H
#define SNUG_PLAN_H

#include "common/place/survey.h"

/* Whether snug chooses the job's nodes. */
bool snug_is_planned(const struct snug_query *query);

struct snug_layout snug_plan(const struct snug_query *query, const struct snug_survey *survey);

/* False for an empty plan. In a dragonfly, Slurm spreads a job that no one switch holds. */
static inline bool snug_may_start_on(const struct snug_query *query, const struct snug_layout *plan)
{
    return plan->count &&
           (!query->cluster->is_dragonfly || plan->cost.terms[SNUG_COST_SWITCHES] == 1);
}

/* Packed on the fewest nodes, whatever the site's ordering. */
struct snug_layout snug_plan_fewest(const struct snug_query *query,
                                    const struct snug_survey *survey);

/* Their number, or 0 if the job does not fit on `nodes`. */
uint32_t snug_nodes_needed(const struct snug_query *query, struct snug_what_if what_if,
                           const snug_bits *nodes);

/* Whether the job fits only if the rule is lifted. */
bool snug_is_in_the_way(const struct snug_query *query, struct snug_what_if what_if,
                        const struct snug_rule *rule);

/* The node as the planner sees it. */
struct snug_node snug_describe_node(const struct snug_query *query, struct snug_what_if what_if,
                                    uint32_t node);

/* Its first node. */
struct snug_node snug_describe_run(const struct snug_query *query, struct snug_what_if what_if,
                                   const struct snug_like_nodes *run);

/* Of a layout that the planner has not made. */
struct snug_cost snug_cost_of_layout(const struct snug_query *query, struct snug_what_if what_if,
                                     const struct snug_layout *layout);

/* An offer of just the plan's nodes. The plan is copied. */
struct snug_offer snug_offer_of(const struct snug_query *query, const struct snug_layout *plan);

#endif
