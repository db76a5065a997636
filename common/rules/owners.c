/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/rules/owners.h"

bool snug_is_preemptor(const struct snug_query *query)
{
    return query->job.preemptor.qos &&
           (snug_is_advice(query) ||
            (query->job.settings.mode == SNUG_MODE_ENFORCE && query->cluster->snug_preempts));
}

bool snug_preempts_on(const struct snug_query *query, struct snug_what_if what_if, uint32_t node)
{
    return !snug_is_preemptor(query) || snug_bits_has(query->job.preemptor.allowed, node) ||
           !snug_is_in_force(query, what_if, &snug_owners_rule);
}

/* On other nodes a victim stops with the rest of it, and gives up nothing. */
static void keep(const struct snug_query *query, struct snug_what_if what_if,
                 const struct snug_alloc *alloc, struct snug_use *use)
{
    (void)what_if;
    if (snug_bits_has(query->job.preemptor.allowed, alloc->node))
        return;
    use->cores = alloc->job->state == SNUG_JOB_RUNNING;
    use->memory = use->gres;
    use->counts_toward_cap = true;
}

const struct snug_rule snug_owners_rule = {
    .name = "PreemptorQOS",
    .binds = snug_is_preemptor,
    .keep = keep,
};
