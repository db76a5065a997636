/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/sched/displace.h"

#include "common/minmax.h"
#include "common/place/plan.h"
#include "common/rules/owners.h"
#include "common/rules/suspended.h"
#include "common/sched/candidates.h"
#include "common/sched/choose.h"
#include "common/sched/lend.h"

/* Each is one more search for victims, and one more question to the backend. */
enum { MOST_SPARED = 16 };

/* The job's nodes on which another is completing, and is not overdue. */
static snug_bits *nodes_about_to_clear(const struct snug_query *query)
{
    const struct snug_jobs *const completing = &query->cluster->jobs[SNUG_JOB_COMPLETING];
    snug_bits *const nodes = snug_bits_in(query->arena, query->cluster->node_count);

    for (size_t i = 0; i < completing->count; i++) {
        const struct snug_job *const job = completing->items[i];

        for (uint32_t j = 0; job->facts.end > query->question.now && j < job->alloc_count; j++) {
            if (!job->allocs[j].is_released)
                snug_bits_put(nodes, job->allocs[j].node, true);
        }
    }
    snug_bits_and(nodes, snug_eligible_nodes(query), query->cluster->node_count);
    return nodes;
}

/* Slurm hides a node for as long as a job is completing on it. That is no reason for a victim. */
static bool completing_jobs_free_enough(const struct snug_query *query, struct snug_what_if what_if)
{
    const uint32_t count = query->cluster->node_count;

    if (what_if.ignores_completing_jobs || !query->cluster->jobs[SNUG_JOB_COMPLETING].count)
        return false;

    snug_bits *const nodes = nodes_about_to_clear(query);

    if (!snug_bits_count(nodes, count))
        return false;
    /* If it has just had jobs removed, it first takes their place. */
    if (query->job.victims_overdue_at >= query->question.now)
        return true;
    snug_bits_or(nodes, query->question.offered, count);
    what_if.ignores_completing_jobs = true;
    return snug_nodes_needed(query, what_if, snug_open_among(query, what_if, nodes)) > 0;
}

static struct snug_victim_choice choose(const struct snug_query *query, struct snug_what_if what_if,
                                        struct snug_victims candidates)
{
    return snug_choose_among(query, what_if, query->question.offered, candidates,
                             !snug_is_advice(query));
}

/* The jobs that may yield have been counted against the bound, and may not be needed. */
static struct snug_victim_choice choose_or_spare(const struct snug_query *query,
                                                 struct snug_what_if *what_if,
                                                 struct snug_victims candidates)
{
    const struct snug_victim_choice choice = choose(query, *what_if, candidates);

    if (choice.verdict != SNUG_VICTIMS_OVER_COLLATERAL || !snug_cores_kept_idle(query, *what_if))
        return choice;
    what_if->spares_wide_jobs = true;
    return choose(query, *what_if, candidates);
}

static bool will_do(const struct snug_query *query, struct snug_what_if what_if,
                    struct snug_victims victims)
{
    return choose(query, what_if, victims).verdict == SNUG_VICTIMS_CHOSEN;
}

/* Of victims that are to be requeued, suspends those for which that is enough, or with a loan. */
static void suspend_instead(const struct snug_query *query, struct snug_what_if what_if,
                            struct snug_victims victims)
{
    for (size_t i = 0; victims.count > 1 && i < victims.count && i < MOST_SPARED; i++) {
        struct snug_victim *const victim = &victims.items[i];

        if (!victim->is_removed || !snug_could_be_suspended(query, victim->job))
            continue;
        victim->is_removed = false;
        if (will_do(query, what_if, victims))
            continue;
        victim->lends_gpu = snug_may_borrow_gpus(query) && !snug_why_not_lender(query, victim->job);
        victim->lends_gpu = victim->lends_gpu && will_do(query, what_if, victims);
        victim->is_removed = !victim->lends_gpu;
    }
}

/* Some of the victims may be needed only for their cores. */
static void keep_gpus_instead(const struct snug_query *query, struct snug_what_if what_if,
                              struct snug_victims victims)
{
    for (size_t i = 0; victims.count > 1 && i < victims.count && i < MOST_SPARED; i++) {
        struct snug_victim *const victim = &victims.items[i];

        if (victim->lends_gpu && victim->job->loan.stage == SNUG_LOAN_NONE) {
            victim->lends_gpu = false;
            victim->lends_gpu = !will_do(query, what_if, victims);
        }
    }
}

/*
 * Of the candidates for requeueing, those lend that can, and rank below all that would lose their
 * work. None if there is no lender.
 */
static struct snug_victims lenders_first(const struct snug_query *query, struct snug_victims all)
{
    uint32_t top_rank = 0;
    bool has_lender = false;

    all.items = snug_arena_copy(query->arena, all.items, all.count, sizeof(*all.items));
    for (struct snug_victim *victim = all.items; victim < all.items + all.count; victim++) {
        if (snug_could_be_suspended(query, victim->job) &&
            !snug_why_not_lender(query, victim->job)) {
            victim->is_removed = false;
            top_rank = snug_max(top_rank, victim->rank);
            has_lender = true;
        }
    }
    for (struct snug_victim *victim = all.items; victim < all.items + all.count; victim++) {
        if (victim->is_removed && victim->rank)
            victim->rank = (uint32_t)snug_min64((uint64_t)victim->rank + top_rank, UINT32_MAX);
    }
    return has_lender ? snug_as_lenders(query, all) : (struct snug_victims){0};
}

static struct snug_victim_choice
choose_with_requeues(const struct snug_query *query, struct snug_what_if *what_if, time_t *retry_at)
{
    const struct snug_victims candidates = snug_list_candidates(query, true, retry_at);

    if (!snug_may_borrow_gpus(query))
        return choose(query, *what_if, candidates);

    const struct snug_victim_choice choice =
        choose_or_spare(query, what_if, lenders_first(query, candidates));

    /* There may be no lender, or the budgets may not allow so many loans. */
    return choice.verdict == SNUG_VICTIMS_CHOSEN ? choice
                                                 : choose_or_spare(query, what_if, candidates);
}

struct snug_displacement snug_find_mildest_victims(const struct snug_query *query,
                                                   struct snug_what_if what_if)
{
    time_t retry_at = SNUG_NEVER;
    const struct snug_victims candidates = snug_list_candidates(query, false, &retry_at);
    struct snug_victim_choice choice = choose_or_spare(query, &what_if, candidates);

    if (choice.verdict != SNUG_VICTIMS_CHOSEN && snug_may_borrow_gpus(query)) {
        choice = choose_or_spare(query, &what_if, snug_as_lenders(query, candidates));
        keep_gpus_instead(query, what_if, choice.victims);
    }
    if (choice.verdict != SNUG_VICTIMS_CHOSEN && snug_is_preemptor(query) &&
        query->job.settings.when_blocked == SNUG_BLOCKED_REQUEUE) {
        choice = choose_with_requeues(query, &what_if, &retry_at);
        suspend_instead(query, what_if, choice.victims);
        keep_gpus_instead(query, what_if, choice.victims);
    }
    return (struct snug_displacement){
        .verdict = choice.verdict,
        .what_if =
            snug_with_victims(what_if, choice.victims, query->cluster->node_count, query->arena),
        .retry_at = retry_at,
    };
}

/* Slurm's own preempt plugins need help only where a rule hides nodes from cons_tres. */
static bool must_choose_victims(const struct snug_query *query, struct snug_what_if what_if)
{
    const snug_bits *const offered = query->question.offered;
    const uint32_t count = query->cluster->node_count;

    return query->cluster->snug_preempts ||
           (query->question.purpose == SNUG_TO_START &&
            snug_bits_count(snug_open_among(query, what_if, offered), count) <
                snug_bits_count(offered, count));
}

struct snug_displacement snug_displace(const struct snug_query *query, struct snug_what_if what_if)
{
    struct snug_displacement found = {.what_if = what_if, .retry_at = SNUG_NEVER};

    if (!must_choose_victims(query, what_if))
        return found;
    if (completing_jobs_free_enough(query, what_if)) {
        /* The last of them is overdue then. */
        found.retry_at = query->cluster->jobs[SNUG_JOB_COMPLETING].items[0]->facts.end;
        return found;
    }
    found = snug_find_mildest_victims(query, what_if);
    if (found.verdict == SNUG_VICTIMS_CHOSEN)
        found.start = snug_try_start(query, found.what_if);
    return found;
}
