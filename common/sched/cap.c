/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/sched/cap.h"

#include "common/minmax.h"

/* A scoped value overrides the cluster's, and of two scoped values the tighter holds. */
static uint32_t combine(const struct snug_settings *job, uint32_t of_job,
                        const struct snug_settings *node, uint32_t of_node, enum snug_key key)
{
    if (!snug_is_scoped(node, key))
        return of_job;
    return snug_is_scoped(job, key) ? snug_min(of_job, of_node) : of_node;
}

uint32_t snug_cap_for(const struct snug_settings *job, const struct snug_settings *node,
                      uint32_t asked)
{
    const uint32_t cap =
        combine(job, job->jobs_per_node, node, node->jobs_per_node, SNUG_KEY_JOBS_PER_NODE);

    if (job->mode == SNUG_MODE_OFF)
        return SNUG_UNLIMITED;
    return job->user_jobs_per_node ? snug_min(cap, asked) : cap;
}

bool snug_cap_fills(const struct snug_settings *job, const struct snug_settings *node)
{
    return combine(job, job->fill_node, node, node->fill_node, SNUG_KEY_FILL_NODE);
}
