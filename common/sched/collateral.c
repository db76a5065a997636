/* SPDX-License-Identifier: GPL-2.0-or-later */
/* MaxCollateral: how many cores a preemption may stop, and what stopping each victim loses. */
#include "common/sched/rules.h"

/* For a preemptor without a time limit. */
enum { USUAL_SECONDS = 24 * 3600 };

static bool is_bounded(const struct snug_sched *sched)
{
    return sched->may_preempt_on && sched->job.settings.max_collateral.cores != SNUG_UNLIMITED;
}

uint64_t snug_cores_taken(struct snug_sched *sched)
{
    const struct snug_job_shape *const shape = &sched->job.shape;
    const snug_bits *const nodes = eligible_to_job(sched);
    uint32_t first = 0;

    if (!snug_bits_next(nodes, sched->cluster->node_count, &first))
        return 0;

    const struct snug_supply *const node = &sched->cluster->nodes[first].facts.idle;

    if (shape->demand.whole_node || snug_fills_node(sched, first))
        return (uint64_t)snug_nodes_needed(sched, nodes, SNUG_SURVEY_IDLE) * node->all_cores;
    return snug_cores_for(&shape->demand, shape->request.tasks, node->threads);
}

uint64_t most_cores_stopped(struct snug_sched *sched)
{
    const struct snug_collateral bound = sched->job.settings.max_collateral;
    const uint64_t taken = is_bounded(sched) ? snug_cores_taken(sched) : 0;

    return is_bounded(sched) ? taken + taken * bound.percent / 100 + bound.cores : UINT64_MAX;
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

uint32_t seconds_lost(const struct snug_sched *sched, const struct snug_victim *victim)
{
    const time_t has_run = sched->question.now - victim->job->facts.start;

    if (!is_bounded(sched))
        return 0;
    if (victim->is_removed)
        return (uint32_t)snug_min64(has_run > 0 ? (uint64_t)has_run : 1, UINT32_MAX);
    return sched->job.time_limit ? sched->job.time_limit : USUAL_SECONDS;
}
