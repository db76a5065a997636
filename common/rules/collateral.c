/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/rules/collateral.h"

#include <inttypes.h>

#include "common/minmax.h"
#include "common/place/plan.h"
#include "common/rules/cap.h"
#include "common/rules/owners.h"

/* For a preemptor without a time limit. */
enum { USUAL_SECONDS = 24 * 3600 };

static bool binds(const struct snug_query *query)
{
    return snug_is_preemptor(query) && query->job.settings.max_collateral.cores != SNUG_UNLIMITED;
}

uint64_t snug_cores_taken(const struct snug_query *query)
{
    const struct snug_job_shape *const shape = &query->job.shape;
    const snug_bits *const nodes = snug_eligible_nodes(query);
    uint32_t first = 0;

    if (!snug_bits_next(nodes, query->cluster->node_count, &first))
        return 0;

    const struct snug_supply *const node = &query->cluster->nodes[first].facts.idle;

    if (shape->demand.whole_node || snug_fills_node(query, first))
        return (uint64_t)node->all_cores *
               snug_nodes_needed(query, snug_on_idle_cluster(query), nodes);
    return snug_cores_for(&shape->demand, shape->request.tasks, node->threads);
}

uint64_t snug_most_cores_stopped(const struct snug_query *query, struct snug_what_if what_if)
{
    const struct snug_collateral bound = query->job.settings.max_collateral;

    if (!snug_is_in_force(query, what_if, &snug_collateral_rule))
        return UINT64_MAX;

    const uint64_t taken = snug_cores_taken(query);

    return taken + taken * bound.percent / 100 + bound.cores;
}

uint64_t snug_cores_stopped(const struct snug_victim *victim)
{
    uint64_t cores = 0;

    /* The site has said that such a job may be lost, or it is going anyway. */
    if (victim->job->facts.has_own_preempt_mode || victim->job->facts.is_being_preempted)
        return 0;
    for (const struct snug_job *job = victim->job; job; job = snug_next_component(victim->job, job))
        cores += job->state == SNUG_JOB_RUNNING ? job->cores : 0;
    return cores;
}

bool snug_is_on_owned_node(const struct snug_query *query, const struct snug_job *leader)
{
    return query->cluster->has_owners && snug_is_preemptor(query) &&
           query->job.settings.max_collateral.spares_owners &&
           snug_any_component_is_on(leader, query->job.preemptor.owned);
}

uint64_t snug_cores_against_bound(const struct snug_query *query, const struct snug_victim *victim)
{
    return snug_is_on_owned_node(query, victim->job) ? 0 : snug_cores_stopped(victim);
}

uint32_t snug_seconds_lost(const struct snug_query *query, struct snug_what_if what_if,
                           const struct snug_victim *victim)
{
    const time_t has_run = query->question.now - victim->job->facts.start;

    if (!snug_is_in_force(query, what_if, &snug_collateral_rule))
        return 0;
    if (victim->is_removed)
        return (uint32_t)snug_min64(has_run > 0 ? (uint64_t)has_run : 1, UINT32_MAX);
    return query->job.time_limit ? query->job.time_limit : USUAL_SECONDS;
}

struct snug_wait snug_wait_for_collateral(const struct snug_query *query, uint32_t job)
{
    const uint64_t most = snug_most_cores_stopped(query, snug_as_things_are(query));

    return snug_wait_for(snug_collateral_rule.name, job, "it may stop %" PRIu64 " core%s, and ",
                         most, snug_plural(most));
}

const struct snug_rule snug_collateral_rule = {.name = "MaxCollateral", .binds = binds};
