/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/sched/candidates.h"

#include "common/minmax.h"
#include "common/rules/collateral.h"
#include "common/rules/owners.h"
#include "common/rules/suspended.h"
#include "common/sched/lend.h"

void snug_add_candidate(struct snug_victims *candidates, const struct snug_job *job,
                        uint32_t priority, bool must_be_removed)
{
    /* A job that is already being preempted comes first, so that no second one is chosen for it. */
    const uint32_t rank =
        job->facts.is_being_preempted ? 0 : snug_min(priority, UINT32_MAX - 1) + 1;
    const bool is_removed =
        must_be_removed || job->facts.has_own_preempt_mode || job->facts.is_being_preempted;

    SNUG_APPEND(*candidates,
                (struct snug_victim){.job = job, .rank = rank, .is_removed = is_removed});
}

uint32_t snug_rank_of(const struct snug_query *query, const struct snug_victim *victim)
{
    const time_t age = query->question.now - victim->job->facts.start;

    if (!query->cluster->preempts_youngest_first || !victim->rank)
        return victim->rank;
    return age > 0 ? (uint32_t)age + 1 : 1;
}

static bool can_stop(const struct snug_query *query, const struct snug_job *leader)
{
    if (!snug_is_preemptor(query) || leader->facts.is_being_preempted ||
        leader->facts.has_own_preempt_mode)
        return false;
    for (const struct snug_job *job = leader; job; job = snug_next_component(leader, job)) {
        /* Where jobs share cores, cons_tres may not find a job's row again once it is taken out. */
        if (job->state != SNUG_JOB_RUNNING || !job->facts.can_be_suspended ||
            (job->shares_cores && !snug_is_advice(query)))
            return false;
    }
    return snug_job_outranks(query, leader);
}

bool snug_could_be_suspended(const struct snug_query *query, const struct snug_job *leader)
{
    return can_stop(query, leader) && !snug_pushes_into_reservation(query, leader);
}

static struct snug_guard guard_of(const struct snug_query *query, const struct snug_job *job)
{
    const time_t now = query->question.now;
    const struct snug_guard guard = snug_guard(&job->facts, job->state, job->suspensions, now);
    const time_t exempt_until =
        query->backend->exempt_until ? query->backend->exempt_until(query, job) : 0;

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
static void add_outranked(const struct snug_query *query, const snug_bits *nodes, bool guarded,
                          struct snug_victims *candidates, time_t *retry_at)
{
    const size_t before = candidates->count;

    for (int state = SNUG_JOB_RUNNING; state <= SNUG_JOB_SUSPENDED; state++) {
        for (size_t i = 0; i < query->cluster->jobs[state].count; i++) {
            const struct snug_job *const job = query->cluster->jobs[state].items[i];

            if (job->is_component || job->facts.settings.mode > query->job.settings.mode ||
                !snug_job_outranks(query, job) || (nodes && !snug_job_is_on(job, nodes)))
                continue;

            struct snug_guard guard = guard_of(query, job);

            if (guarded && can_stop(query, job) && snug_pushes_into_reservation(query, job))
                guard = (struct snug_guard){SNUG_RESERVATION_RULE, SNUG_NEVER};
            if (guard.rule)
                snug_retry_by(retry_at, guard.until);
            if (guarded != (guard.rule != NULL) ||
                (guarded && !job->facts.has_own_preempt_mode && !can_stop(query, job)))
                continue;
            snug_add_candidate(candidates, job, job->facts.qos_priority, false);
            candidates->items[candidates->count - 1].guard = guard;
        }
    }
    if (candidates->count > before)
        qsort(candidates->items + before, candidates->count - before, sizeof(*candidates->items),
              lowest_and_smallest_first);
}

static struct snug_victims moved_to_arena(const struct snug_query *query, struct snug_victims list)
{
    const struct snug_victims moved = {
        snug_arena_copy(query->arena, list.items, list.count, sizeof(*list.items)), list.count};

    free(list.items);
    return moved;
}

struct snug_victims snug_list_candidates(const struct snug_query *query, bool prefers_requeue,
                                         time_t *retry_at)
{
    struct snug_victims candidates = {0};
    size_t kept = 0;

    /* Slurm's list is of its own preempt plugin. */
    if (query->backend->list_candidates && !snug_is_advice(query))
        query->backend->list_candidates(query, &candidates);
    else if (snug_is_preemptor(query))
        add_outranked(query, NULL, false, &candidates, retry_at);
    for (size_t i = 0; i < candidates.count; i++) {
        struct snug_victim candidate = candidates.items[i];

        /* What a person has suspended stays as it is. */
        candidate.is_removed |= prefers_requeue && snug_allows_requeue(candidate.job) &&
                                !candidate.job->facts.is_stopped_by_hand;
        if (candidate.is_removed || snug_could_be_suspended(query, candidate.job))
            candidates.items[kept++] = candidate;
    }
    candidates.count = kept;
    return moved_to_arena(query, candidates);
}

struct snug_victims snug_with_guarded_candidates(const struct snug_query *query,
                                                 const snug_bits *nodes,
                                                 struct snug_victims candidates, time_t *retry_at)
{
    struct snug_victims all = {0};

    for (size_t i = 0; i < candidates.count; i++)
        SNUG_APPEND(all, candidates.items[i]);
    add_outranked(query, nodes, true, &all, retry_at);
    return moved_to_arena(query, all);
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
            load.memory + added[alloc->node].memory + alloc->budgeted_memory >
                limits->memory_budget)
            return false;
    }
    for (const struct snug_alloc *alloc = job->allocs; alloc < end; alloc++) {
        added[alloc->node].jobs++;
        added[alloc->node].memory += alloc->budgeted_memory;
    }
    return true;
}

struct snug_victims snug_future_victims(const struct snug_query *query, struct snug_what_if what_if,
                                        time_t *retry_at)
{
    struct snug_victims victims = snug_list_candidates(
        query, query->job.settings.when_blocked == SNUG_BLOCKED_REQUEUE, retry_at);
    struct snug_suspended_load *const added =
        snug_arena_allocate(query->arena, query->cluster->node_count, sizeof(*added));
    const bool is_preemptor = snug_is_preemptor(query);
    uint64_t may_stop = snug_most_cores_stopped(query, what_if);
    size_t kept = 0;

    if (is_preemptor)
        victims = snug_with_guarded_candidates(query, query->question.offered, victims, retry_at);
    victims = snug_as_lenders(query, victims);
    for (size_t i = 0; i < victims.count; i++) {
        const struct snug_victim victim = victims.items[i];
        const uint64_t cores = snug_cores_against_bound(query, &victim);

        if (victim.guard.until != SNUG_NEVER && cores <= may_stop &&
            (!is_preemptor || snug_job_is_on(victim.job, query->job.preemptor.allowed)) &&
            (victim.is_removed || take_from_budgets(query->cluster, victim.job, added))) {
            victims.items[kept++] = victim;
            may_stop -= cores;
        }
    }
    victims.count = kept;
    return victims;
}
