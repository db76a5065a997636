/* SPDX-License-Identifier: GPL-2.0-or-later */
/* MaxSpread and Patience: the most nodes for a job, until it has waited long enough. */
#include "common/sched/rules.h"

static uint32_t fewest_when_idle(struct snug_sched *sched)
{
    if (sched->job.fewest_nodes)
        return sched->job.fewest_nodes;

    const snug_bits *const nodes = eligible_to_job(sched);
    const uint32_t fewest = snug_nodes_needed(sched, nodes, SNUG_SURVEY_IDLE);

    /* With GRES the count can be too low, and a limit that cannot be met only wastes time. */
    return fewest && sched->job.gres_kinds && sched->backend.fewest_nodes
               ? sched->backend.fewest_nodes(sched, nodes, fewest)
               : fewest;
}

static time_t patience_ends(const struct snug_sched *sched)
{
    const struct snug_pending_job *const job = &sched->job;
    const struct snug_patience patience = job->settings.patience;
    const time_t began = job->held_since == SNUG_NEVER ? sched->question.now : job->held_since;

    return began + patience.seconds + (time_t)job->time_limit * patience.percent / 100;
}

void find_spread_limits(struct snug_sched *sched)
{
    const struct snug_pending_job *const job = &sched->job;
    const time_t now = sched->question.now;
    struct snug_spread *const spread = &sched->spread;

    *spread = (struct snug_spread){
        .max_spread.ends = snug_spread_ends(&job->settings, job->eligible_since),
        .patience.ends = patience_ends(sched),
    };

    const bool has_max_spread =
        job->settings.max_spread != SNUG_UNLIMITED && now < spread->max_spread.ends;

    if (sched->left_alone || job->limits_its_nodes || job->shape.request.tasks == 1 ||
        (!has_max_spread && spread->patience.ends <= now))
        return;
    spread->fewest = fewest_when_idle(sched);
    if (has_max_spread)
        spread->max_spread.nodes = snug_spread_limit(job->settings.max_spread, spread->fewest);
    /* Its victims would have been requeued for nothing, and could be again and again. */
    if (now < spread->patience.ends && job->victims_overdue_at <= job->eligible_since)
        spread->patience.nodes = spread->fewest;
    impose_spread_limits(sched, now);
}

static uint32_t within(uint32_t nodes, struct snug_node_limit limit, time_t at)
{
    return limit.nodes && at < limit.ends && (!nodes || limit.nodes < nodes) ? limit.nodes : nodes;
}

void impose_spread_limits(struct snug_sched *sched, time_t at)
{
    sched->job.shape.request.max_nodes = within(
        within(sched->own_max_nodes, sched->spread.max_spread, at), sched->spread.patience, at);
}

struct snug_node_limit replace_patience(struct snug_sched *sched, struct snug_node_limit patience)
{
    const struct snug_node_limit before = sched->spread.patience;

    sched->spread.patience = patience;
    impose_spread_limits(sched, sched->question.now);
    return before;
}

time_t snug_spread_ends(const struct snug_settings *settings, time_t eligible_since)
{
    return snug_time_after(eligible_since, settings->spread_after);
}
