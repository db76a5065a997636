/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/rules/patience.h"

#include "common/minmax.h"
#include "common/place/idle.h"
#include "common/place/plan.h"
#include "common/rules/node_limit.h"

struct state {
    bool knows_nodes;
    uint32_t nodes;
};

static time_t ends(const struct snug_pending_job *job, time_t could_start_at)
{
    const struct snug_patience patience = job->settings.patience;
    const time_t began = job->patience_since == SNUG_NEVER ? could_start_at : job->patience_since;

    return began + patience.seconds + (time_t)job->time_limit * patience.percent / 100;
}

static bool binds(const struct snug_query *query)
{
    const struct snug_pending_job *const job = &query->job;
    /* Its victims would have been requeued for nothing, and could be again and again. */
    const bool has_removed_victims = job->victims_overdue_at > job->eligible_since;

    return query->question.now < ends(job, query->question.now) && snug_may_limit_nodes(query) &&
           !has_removed_victims &&
           snug_cluster_runs_a_job_on(query->cluster, snug_eligible_nodes(query));
}

/* The site's ordering comes before the fewest nodes, so that is all there is to wait for. */
static uint32_t nodes_when_idle(const struct snug_query *query)
{
    const uint32_t fewest = snug_fewest_nodes(query);

    if (!fewest ||
        !(query->cluster->has_unlike_nodes || query->cluster->tree || query->job.displaceable_on))
        return fewest;

    const struct snug_survey survey =
        snug_survey(query, snug_on_idle_cluster(query), snug_eligible_nodes(query));

    return snug_max(fewest, snug_plan(query, &survey).count);
}

static struct snug_node_limit max_nodes(const struct snug_query *query, struct snug_what_if what_if)
{
    struct state *const state = snug_rule_state(query, &snug_patience_rule);

    if (!state->knows_nodes)
        *state = (struct state){true, nodes_when_idle(snug_with_tasks_per_node_limit(query))};
    return (struct snug_node_limit){state->nodes, ends(&query->job, what_if.could_start_at)};
}

static struct snug_wait explain(const struct snug_query *query, struct snug_what_if what_if)
{
    return snug_explain_node_limit(query, what_if, &snug_patience_rule);
}

const struct snug_rule snug_patience_rule = {
    .name = "Patience",
    .state_size = sizeof(struct state),
    .binds = binds,
    .max_nodes = max_nodes,
    .explain = explain,
};
