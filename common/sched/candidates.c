/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The jobs that the job could displace, and what would become of each. */
#include "common/sched/rules.h"

#include "common/minmax.h"

void snug_add_candidate(struct snug_victims *candidates, struct snug_job *job, uint32_t priority,
                        bool must_be_removed)
{
    /* A job that is already being preempted comes first, so that no second one is chosen for it. */
    const uint32_t rank =
        job->facts.is_being_preempted ? 0 : snug_min(priority, UINT32_MAX - 1) + 1;
    const bool is_removed =
        must_be_removed || job->facts.has_own_preempt_mode || job->facts.is_being_preempted;

    SNUG_APPEND(*candidates, (struct snug_victim){job, rank, is_removed, {0}});
}

bool could_be_suspended(const struct snug_sched *sched, const struct snug_job *leader)
{
    if (!sched->may_preempt_on || leader->facts.is_being_preempted ||
        leader->facts.has_own_preempt_mode)
        return false;
    for (const struct snug_job *job = leader; job; job = snug_next_component(leader, job)) {
        /* Where jobs share cores, cons_tres may not find a job's row again once it is taken out. */
        if (job->state != SNUG_JOB_RUNNING || !job->facts.can_be_suspended ||
            (job->shares_cores && !is_advice(sched)))
            return false;
    }
    return outranks(sched, leader);
}

/* Slurm kills a victim that it fails to requeue, or any component of which it does. */
bool snug_allows_requeue(const struct snug_job *leader)
{
    for (const struct snug_job *job = leader; job; job = snug_next_component(leader, job)) {
        if (!job->facts.allows_requeue)
            return false;
    }
    return true;
}

static struct snug_guard guard_of(const struct snug_sched *sched, const struct snug_job *job)
{
    const time_t now = sched->question.now;
    const struct snug_guard guard = snug_guard(&job->facts, job->state, job->suspensions, now);
    const time_t exempt_until =
        sched->backend.exempt_until ? sched->backend.exempt_until(sched, job) : 0;

    if (exempt_until > now && exempt_until > guard.until)
        return (struct snug_guard){"PreemptExemptTime", exempt_until};
    return guard;
}

/* As Slurm sorts them by preempt/snug's priorities. */
static int lowest_and_smallest_first(const void *first, const void *second)
{
    const struct snug_job *const a = ((const struct snug_victim *)first)->job;
    const struct snug_job *const b = ((const struct snug_victim *)second)->job;

    if (a->facts.qos_priority != b->facts.qos_priority)
        return a->facts.qos_priority < b->facts.qos_priority ? -1 : 1;
    if (a->cores != b->cores)
        return a->cores < b->cores ? -1 : 1;
    return (a->id > b->id) - (a->id < b->id);
}

/*
 * Adds the outranked jobs that are guarded, or those that are not. `nodes` may be NULL for all.
 * Advice counts on advised jobs too.
 */
static void add_outranked(struct snug_sched *sched, const snug_bits *nodes, bool guarded,
                          struct snug_victims *candidates)
{
    const size_t before = candidates->count;

    for (int state = SNUG_JOB_RUNNING; state <= SNUG_JOB_SUSPENDED; state++) {
        for (size_t i = 0; i < sched->cluster->jobs[state].count; i++) {
            struct snug_job *const job = sched->cluster->jobs[state].items[i];

            if (job->is_component || job->facts.settings.mode > sched->job.settings.mode ||
                !outranks(sched, job) || (nodes && !snug_job_is_on(job, nodes)))
                continue;

            const struct snug_guard guard = guard_of(sched, job);

            if (guard.rule)
                retry_by(sched, guard.until);
            if (guarded != (guard.rule != NULL) ||
                (guarded && !job->facts.has_own_preempt_mode && !could_be_suspended(sched, job)))
                continue;
            snug_add_candidate(candidates, job, job->facts.qos_priority, false);
            candidates->items[candidates->count - 1].guard = guard;
        }
    }
    if (candidates->count > before)
        qsort(candidates->items + before, candidates->count - before, sizeof(*candidates->items),
              lowest_and_smallest_first);
}

struct snug_victims list_candidates(struct snug_sched *sched, bool prefers_requeue)
{
    struct snug_victims candidates = {0};
    size_t kept = 0;

    /* Slurm's list is of its own preempt plugin. */
    if (sched->backend.list_candidates && !is_advice(sched))
        sched->backend.list_candidates(sched, &candidates);
    else if (sched->may_preempt_on)
        add_outranked(sched, NULL, false, &candidates);
    for (size_t i = 0; i < candidates.count; i++) {
        struct snug_victim candidate = candidates.items[i];

        /* What a person has suspended stays as it is. */
        candidate.is_removed |= prefers_requeue && snug_allows_requeue(candidate.job) &&
                                !candidate.job->facts.is_stopped_by_hand;
        if (candidate.is_removed || could_be_suspended(sched, candidate.job))
            candidates.items[kept++] = candidate;
    }
    candidates.count = kept;
    return candidates;
}

void add_guarded_candidates(struct snug_sched *sched, const snug_bits *nodes,
                            struct snug_victims *candidates)
{
    add_outranked(sched, nodes, true, candidates);
}

/* Adds the job to `added`, by node, if every node's budget allows its suspension. */
static bool take_from_budgets(const struct snug_cluster *cluster, const struct snug_job *job,
                              struct snug_suspended_load *added)
{
    const struct snug_alloc *const end = job->allocs + job->alloc_count;

    for (const struct snug_alloc *alloc = job->allocs; alloc < end; alloc++) {
        const struct snug_suspended_load load = snug_suspended_load(cluster, alloc->node);
        const struct snug_node_limits *const limits = &cluster->limits[alloc->node];

        if (load.jobs + added[alloc->node].jobs >= limits->max_suspended ||
            load.memory + added[alloc->node].memory + alloc->memory_held > limits->memory_budget)
            return false;
    }
    for (const struct snug_alloc *alloc = job->allocs; alloc < end; alloc++) {
        added[alloc->node].jobs++;
        added[alloc->node].memory += alloc->memory_held;
    }
    return true;
}

struct snug_victims future_victims(struct snug_sched *sched)
{
    struct snug_victims victims =
        list_candidates(sched, sched->job.settings.when_blocked == SNUG_BLOCKED_REQUEUE);
    struct snug_suspended_load *const added =
        snug_allocate(sched->cluster->node_count, sizeof(*added));
    uint64_t may_stop = most_cores_stopped(sched);
    size_t kept = 0;

    if (sched->may_preempt_on)
        add_guarded_candidates(sched, sched->question.offered, &victims);
    for (size_t i = 0; i < victims.count; i++) {
        const struct snug_victim victim = victims.items[i];

        if (victim.guard.until != SNUG_NEVER && snug_cores_stopped(&victim) <= may_stop &&
            (!sched->may_preempt_on || snug_job_is_on(victim.job, sched->may_preempt_on)) &&
            (victim.is_removed || take_from_budgets(sched->cluster, victim.job, added))) {
            victims.items[kept++] = victim;
            may_stop -= snug_cores_stopped(&victim);
        }
    }
    victims.count = kept;
    free(added);
    return victims;
}
