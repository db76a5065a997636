/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/rules/max_spread.h"

#include "common/minmax.h"
#include "common/place/idle.h"
#include "common/rules/node_limit.h"

uint32_t snug_spread_limit(uint32_t max_spread, uint32_t fewest)
{
    if (max_spread == SNUG_UNLIMITED)
        return SNUG_UNLIMITED;
    return (uint32_t)snug_min64((uint64_t)fewest * max_spread / 1000, SNUG_UNLIMITED);
}

time_t snug_spread_ends(const struct snug_settings *settings, time_t eligible_since)
{
    return snug_time_after(eligible_since, settings->spread_after);
}

static bool binds(const struct snug_query *query)
{
    const struct snug_pending_job *const job = &query->job;

    return job->settings.max_spread != SNUG_UNLIMITED && snug_may_limit_nodes(query) &&
           query->question.now < snug_spread_ends(&job->settings, job->eligible_since);
}

static struct snug_node_limit max_nodes(const struct snug_query *query, struct snug_what_if what_if)
{
    const struct snug_pending_job *const job = &query->job;

    (void)what_if;
    return (struct snug_node_limit){
        snug_spread_limit(job->settings.max_spread, snug_fewest_nodes(query)),
        snug_spread_ends(&job->settings, job->eligible_since)};
}

static struct snug_wait explain(const struct snug_query *query, struct snug_what_if what_if)
{
    return snug_explain_node_limit(query, what_if, &snug_max_spread_rule);
}

const struct snug_rule snug_max_spread_rule = {
    .name = "MaxSpread",
    .binds = binds,
    .max_nodes = max_nodes,
    .explain = explain,
};
