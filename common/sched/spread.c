/* SPDX-License-Identifier: GPL-2.0-or-later */
/* MaxSpread and SpreadAfter: the most nodes for a job, until it has waited long enough. */
#include "common/sched/rules.h"

#include "common/minmax.h"

static uint32_t fewest_when_idle(struct snug_sched *sched)
{
    if (sched->job.fewest_nodes)
        return sched->job.fewest_nodes;

    const snug_bits *const nodes = eligible_to_job(sched);
    const uint32_t fewest = snug_nodes_needed(sched, nodes, SNUG_SURVEY_IDLE);

    /* With GRES the count can be too low, and a limit that cannot be met only wastes time. */
    return fewest && sched->job.wants_gres && sched->backend.fewest_nodes
               ? sched->backend.fewest_nodes(sched, nodes, fewest)
               : fewest;
}

void find_spread_limit(struct snug_sched *sched)
{
    const struct snug_pending_job *const job = &sched->job;
    struct snug_spread *const spread = &sched->spread;

    *spread = (struct snug_spread){.ends = snug_spread_ends(&job->settings, job->eligible_since)};
    if (job->settings.max_spread == SNUG_UNLIMITED || sched->left_alone || job->limits_its_nodes ||
        job->shape.request.tasks == 1 || spread->ends <= sched->question.now)
        return;
    spread->fewest = fewest_when_idle(sched);
    spread->limit = snug_spread_limit(job->settings.max_spread, spread->fewest);
    impose_spread_limit(sched, true);
}

void impose_spread_limit(struct snug_sched *sched, bool imposes)
{
    const uint32_t own = sched->own_max_nodes;
    const uint32_t limit = imposes ? sched->spread.limit : 0;

    sched->job.shape.request.max_nodes = limit && own ? snug_min(limit, own) : snug_max(limit, own);
}

time_t snug_spread_ends(const struct snug_settings *settings, time_t eligible_since)
{
    return snug_time_after(eligible_since, settings->spread_after);
}
