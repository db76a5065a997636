/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/sched/explain_preemption.h"

#include <inttypes.h>

#include "common/conf/keys.h"
#include "common/minmax.h"
#include "common/rules/collateral.h"
#include "common/rules/owners.h"
#include "common/sched/candidates.h"
#include "common/sched/choose.h"
#include "common/sched/lend.h"

static uint64_t budgeted_memory(struct snug_what_if what_if, const struct snug_alloc *alloc)
{
    const struct snug_victim *const victim = snug_find_victim(what_if, alloc->job);

    return alloc->budgeted_memory + (victim ? snug_copy_to_come(victim) : 0);
}

static struct snug_suspended_load load_with_victims(const struct snug_query *query,
                                                    struct snug_what_if what_if, uint32_t node)
{
    struct snug_suspended_load load = {0};

    for (const struct snug_alloc *alloc = query->cluster->nodes[node].allocs; alloc;
         alloc = alloc->next) {
        if (alloc->job->state == SNUG_JOB_SUSPENDED || snug_find_victim(what_if, alloc->job)) {
            load.jobs++;
            load.memory += budgeted_memory(what_if, alloc);
        }
    }
    return load;
}

struct snug_budget_use snug_fullest_budget(const struct snug_query *query,
                                           struct snug_what_if what_if,
                                           const struct snug_job *victim)
{
    struct snug_budget_use fullest = {0};

    for (uint32_t i = 0; i < victim->alloc_count; i++) {
        const uint32_t node = victim->allocs[i].node;
        const struct snug_budget_use use = {node, load_with_victims(query, what_if, node).memory,
                                            query->cluster->limits[node].memory_budget};

        if (i == 0 || snug_left(use.budget, use.used) < snug_left(fullest.budget, fullest.used))
            fullest = use;
    }
    return fullest;
}

/* The victims' largest alloc on a node whose SuspendMemory, or else MaxSuspended, they pass. */
static const struct snug_alloc *alloc_past_limit(const struct snug_query *query,
                                                 struct snug_what_if what_if, bool counts_memory)
{
    const struct snug_alloc *worst = NULL;

    for (size_t i = 0; i < what_if.victims.count; i++) {
        const struct snug_job *const leader = what_if.victims.items[i].job;

        for (const struct snug_job *job = leader; job; job = snug_next_component(leader, job)) {
            for (const struct snug_alloc *alloc = job->allocs;
                 alloc < job->allocs + job->alloc_count; alloc++) {
                const struct snug_node_limits *const limits = &query->cluster->limits[alloc->node];
                const struct snug_suspended_load load =
                    load_with_victims(query, what_if, alloc->node);

                if (counts_memory
                        ? load.memory > limits->memory_budget &&
                              alloc->budgeted_memory > (worst ? worst->budgeted_memory : 0)
                        : load.jobs > limits->max_suspended && !worst)
                    worst = alloc;
            }
        }
    }
    return worst;
}

static struct snug_wait wait_for_memory(const struct snug_query *query, struct snug_what_if what_if)
{
    const char *const rule = snug_key_name(SNUG_KEY_SUSPEND_MEMORY);
    const struct snug_alloc *const alloc = alloc_past_limit(query, what_if, true);

    if (!alloc)
        return snug_wait_for(rule, 0,
                             "the jobs in its way hold more memory than suspended jobs may");

    const uint64_t in_all = load_with_victims(query, what_if, alloc->node).memory;
    struct snug_wait wait =
        snug_wait_for(rule, alloc->job->id, "job %u on %s holds %" PRIu64 "M", alloc->job->id,
                      query->cluster->nodes[alloc->node].name, alloc->budgeted_memory);

    if (in_all > alloc->budgeted_memory)
        snug_wait_add(&wait, ", which makes %" PRIu64 "M with %s", in_all,
                      budgeted_memory(what_if, alloc) == in_all ? "the copy of its GPU"
                                                                : "other suspended jobs");
    snug_wait_add(&wait, ", and the budget is %" PRIu64 "M",
                  query->cluster->limits[alloc->node].memory_budget);
    return wait;
}

static struct snug_wait wait_for_max_suspended(const struct snug_query *query,
                                               struct snug_what_if what_if)
{
    const char *const rule = snug_key_name(SNUG_KEY_MAX_SUSPENDED);
    const struct snug_alloc *const alloc = alloc_past_limit(query, what_if, false);

    if (!alloc)
        return snug_wait_for(rule, 0, "more jobs are in its way than may be suspended on a node");
    return snug_wait_for(
        rule, alloc->job->id, "job %u would make %u suspended on %s, and the limit is %u",
        alloc->job->id, load_with_victims(query, what_if, alloc->node).jobs,
        query->cluster->nodes[alloc->node].name, query->cluster->limits[alloc->node].max_suspended);
}

static struct snug_wait wait_for_collateral(const struct snug_query *query,
                                            struct snug_victims victims)
{
    uint32_t largest = 0;
    uint64_t most = 0;
    uint64_t in_all = 0;

    for (size_t i = 0; i < victims.count; i++) {
        const uint64_t cores = snug_cores_against_bound(query, &victims.items[i]);

        in_all += cores;
        if (cores > most) {
            largest = victims.items[i].job->id;
            most = cores;
        }
    }

    struct snug_wait wait = snug_wait_for_collateral(query, largest);

    if (largest)
        snug_wait_add(&wait, "job %u %s %" PRIu64, largest,
                      in_all > most ? "and the others in its way have" : "has", in_all);
    else
        snug_wait_add(&wait, "the jobs in its way have more");
    return wait;
}

/* Without victims in the what-if, it names no job. */
static struct snug_wait wait_for_limit(const struct snug_query *query, struct snug_what_if what_if,
                                       enum snug_verdict verdict)
{
    switch (verdict) {
    case SNUG_VICTIMS_OVER_MEMORY_BUDGET:
        return wait_for_memory(query, what_if);
    case SNUG_VICTIMS_OVER_MAX_SUSPENDED:
        return wait_for_max_suspended(query, what_if);
    case SNUG_VICTIMS_OVER_COLLATERAL:
        return wait_for_collateral(query, what_if.victims);
    default:
        return snug_as_under_slurm;
    }
}

/* By the model alone, on all of the job's nodes. */
static struct snug_victim_choice choose(const struct snug_query *query, struct snug_what_if what_if,
                                        struct snug_victims candidates)
{
    return snug_choose_among(query, what_if, snug_eligible_nodes(query), candidates, false);
}

/* A job that is requeued counts against no budget, and gives up its memory and GPUs. */
static struct snug_victims all_removed(const struct snug_query *query, struct snug_victims victims)
{
    victims.items =
        snug_arena_copy(query->arena, victims.items, victims.count, sizeof(*victims.items));
    for (size_t i = 0; i < victims.count; i++)
        victims.items[i].is_removed = true;
    return victims;
}

static struct snug_wait wait_for_guard(struct snug_victims victims)
{
    const struct snug_victim *last = NULL;

    for (const struct snug_victim *victim = victims.items; victim < victims.items + victims.count;
         victim++) {
        if (victim->guard.rule && (!last || victim->guard.until > last->guard.until))
            last = victim;
    }
    if (!last)
        return snug_as_under_slurm;
    if (strcmp(last->guard.rule, SNUG_RESERVATION_RULE) == 0)
        return snug_wait_for_reservation(last->job->id);

    struct snug_wait wait = snug_wait_for(
        last->guard.rule, last->job->id, "job %u is in its way and may not be preempted%s",
        last->job->id, last->guard.until == SNUG_NEVER ? " again" : "");

    snug_wait_until(&wait, last->guard.until);
    return wait;
}

/*
 * The search names the first limit that it met, which may be on a node that the job does not need.
 * The victims that it would have without the limits tell better.
 */
static struct snug_wait limit_in_the_way(const struct snug_query *query,
                                         struct snug_what_if what_if,
                                         struct snug_victims candidates, enum snug_verdict verdict)
{
    const struct snug_what_if unbounded = snug_without(query, what_if, &snug_collateral_rule);
    struct snug_wait wait = snug_as_under_slurm;

    if (snug_is_in_force(query, what_if, &snug_collateral_rule))
        wait = wait_for_collateral(query, choose(query, unbounded, candidates).victims);
    if (wait.job)
        return wait;

    const struct snug_what_if suspended =
        snug_with_victims(what_if, choose(query, unbounded, all_removed(query, candidates)).victims,
                          query->cluster->node_count, query->arena);

    wait = wait_for_memory(query, suspended);
    wait = wait.job ? wait : wait_for_max_suspended(query, suspended);
    return wait.job ? wait : wait_for_limit(query, what_if, verdict);
}

static struct snug_wait wait_for_what_victims_keep(const struct snug_query *query,
                                                   struct snug_victims victims)
{
    if (!victims.count)
        return snug_as_under_slurm;

    const struct snug_job *job = victims.items->job;
    const char *cannot_lend = NULL;

    for (size_t i = 0; snug_may_borrow_gpus(query) && !cannot_lend && i < victims.count; i++) {
        if (victims.items[i].job->allocs->gpus)
            cannot_lend = snug_why_not_lender(query, victims.items[i].job);
        job = cannot_lend ? victims.items[i].job : job;
    }

    struct snug_wait wait = snug_wait_for(
        snug_key_name(SNUG_KEY_WHEN_BLOCKED), job->id,
        "job %u is in its way and would keep its memory or GPUs if suspended", job->id);

    if (query->job.settings.when_blocked == SNUG_BLOCKED_REQUEUE)
        snug_wait_add(&wait, ", and it does not allow requeueing");
    else if (cannot_lend)
        snug_wait_add(&wait, ", because %s", cannot_lend);
    return wait;
}

struct snug_wait snug_preemption_in_the_way(const struct snug_query *query,
                                            struct snug_what_if what_if, enum snug_verdict verdict,
                                            time_t *retry_at)
{
    const struct snug_victims unguarded =
        snug_as_lenders(query, snug_list_candidates(query, false, retry_at));
    const enum snug_verdict by_count = choose(query, what_if, unguarded).verdict;

    /* Then only the search that asked the backend knows whether a limit held. */
    if (by_count == SNUG_VICTIMS_CHOSEN)
        return wait_for_limit(query, what_if, verdict);

    const struct snug_victims candidates =
        snug_as_lenders(query, snug_with_guarded_candidates(query, snug_eligible_nodes(query),
                                                            unguarded, retry_at));
    const struct snug_wait guard = candidates.count > unguarded.count
                                       ? wait_for_guard(choose(query, what_if, candidates).victims)
                                       : snug_as_under_slurm;

    if (guard.rule)
        return guard;
    if (by_count != SNUG_VICTIMS_TOO_FEW)
        return limit_in_the_way(query, what_if, candidates, by_count);
    if (choose(query, snug_without(query, what_if, &snug_owners_rule), candidates).verdict ==
        SNUG_VICTIMS_CHOSEN)
        return snug_wait_for(snug_owners_rule.name, 0,
                             "QOS %s may not preempt on the nodes that it needs",
                             query->job.preemptor.qos);
    return wait_for_what_victims_keep(
        query, choose(query, what_if, all_removed(query, candidates)).victims);
}
