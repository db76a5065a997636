/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/rules/node_limit.h"

#include "common/place/idle.h"
#include "common/place/plan.h"

bool snug_may_limit_nodes(const struct snug_query *query)
{
    return !query->skip_layout_reason && !query->job.limits_its_nodes &&
           query->job.shape.request.tasks > 1;
}

struct snug_wait snug_explain_node_limit(const struct snug_query *query,
                                         struct snug_what_if what_if, const struct snug_rule *rule)
{
    const struct snug_node_limit limit = rule->max_nodes(query, what_if);
    const snug_bits *const nodes = snug_open_among(query, what_if, query->question.offered);
    const struct snug_rule *other;

    for (uint32_t i = 0; (other = snug_next_rule(query, what_if, &i));)
        what_if = other->max_nodes ? snug_without(query, what_if, other) : what_if;
    if (!limit.nodes || snug_nodes_needed(query, what_if, nodes) <= limit.nodes)
        return snug_as_under_slurm;

    const uint32_t fewest = snug_fewest_nodes(query);
    struct snug_wait wait =
        snug_wait_for(rule->name, 0, "it needs %u node%s when they are idle and may have %u",
                      fewest, snug_plural(fewest), limit.nodes);

    snug_wait_until(&wait, limit.ends);
    snug_wait_add(&wait, ", but the free cores are more scattered");
    return wait;
}
