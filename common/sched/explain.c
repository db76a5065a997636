/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/sched/explain.h"

#include "common/place/plan.h"

struct snug_wait snug_rule_in_the_way(const struct snug_query *query, struct snug_what_if what_if)
{
    struct snug_wait wait = snug_as_under_slurm;
    const struct snug_rule *rule;

    for (uint32_t i = 0; !wait.rule && (rule = snug_next_rule(query, what_if, &i));) {
        if (rule->explain)
            wait = rule->explain(query, what_if);
        else if (rule->reason && snug_is_in_the_way(query, what_if, rule))
            wait = snug_wait_for(rule->name, 0, "%s", rule->reason);
        /* Where it takes several rules to explain the wait, the last is named. */
        else if (rule->reason)
            what_if = snug_without(query, what_if, rule);
    }
    return wait;
}
