/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/sched/lend.h"

#include "common/minmax.h"
#include "common/place/supply.h"
#include "common/rules/owners.h"

bool snug_may_borrow_gpus(const struct snug_query *query)
{
    return query->cluster->lends_gpus && query->job.shape.demand.gres_is_gpu &&
           snug_is_preemptor(query);
}

/* By the copy's last known size. Only the node can tell the present one. */
static bool copy_may_fit(const struct snug_query *query, const struct snug_alloc *alloc)
{
    const struct snug_supply supply =
        snug_free_supply(query, snug_as_things_are(query), alloc->node);
    const uint64_t own = query->cluster->limits[alloc->node].lends_memory
                             ? 0
                             : snug_memory_on_node(&query->job.shape.demand, &supply, 1);
    const struct snug_loan *const loan = &alloc->job->loan;

    return loan->stage != SNUG_LOAN_NONE || !loan->copy || loan->copy + own <= supply.memory;
}

const char *snug_why_not_lender(const struct snug_query *query, const struct snug_job *job)
{
    const struct snug_alloc *const alloc = job->allocs;

    if (job->alloc_count != 1 || job->is_component || job->next_component != job)
        return "it has several nodes or components";
    if (!query->cluster->limits[alloc->node].lends_gpus)
        return "its node has LendGPUs=no";
    if (query->cluster->kills_over_memory)
        return "OverMemoryKill would end it for the copy of its GPU";
    if (alloc->gpus != 1 || !alloc->gpu_map || job->has_other_gres)
        return "it does not have just one whole GPU";
    if (!job->facts.allows_requeue)
        return "it does not allow requeueing";
    if (job->state != SNUG_JOB_RUNNING)
        return "it is suspended already";
    if (job->loan.failures >= SNUG_MOST_LOAN_FAILURES)
        return "its node has failed to save its GPU";
    return copy_may_fit(query, alloc) ? NULL : "the copy of its GPU does not fit into memory";
}

struct snug_victims snug_as_lenders(const struct snug_query *query, struct snug_victims candidates)
{
    if (!snug_may_borrow_gpus(query))
        return candidates;
    candidates.items = snug_arena_copy(query->arena, candidates.items, candidates.count,
                                       sizeof(*candidates.items));
    for (struct snug_victim *victim = candidates.items;
         victim < candidates.items + candidates.count; victim++) {
        const struct snug_loan *const loan = &victim->job->loan;

        victim->lends_gpu = !victim->is_removed && !snug_why_not_lender(query, victim->job);
        /* One that is being emptied goes to the job that has asked for it, if there are others. */
        if (victim->lends_gpu &&
            (loan->stage == SNUG_LOAN_ASKED || loan->stage == SNUG_LOAN_EMPTIED))
            victim->rank = loan->borrower == query->job.id ? 0 : UINT32_MAX;
    }
    return candidates;
}

static bool must_be_asked(const struct snug_victim *victim)
{
    return victim->lends_gpu && victim->job->loan.stage == SNUG_LOAN_NONE;
}

/* The most that the job may take there. */
static uint64_t memory_of_grant(const struct snug_grant *grant, uint32_t node,
                                const struct snug_supply *supply)
{
    const struct snug_demand *const demand = &grant->query->job.shape.demand;
    uint32_t tasks = snug_min(snug_room(demand, supply), demand->job_tasks);

    for (uint32_t i = 0; i < grant->layout.count; i++) {
        if (grant->layout.shares[i].id == node && grant->layout.shares[i].tasks)
            tasks = grant->layout.shares[i].tasks;
    }
    return snug_memory_on_node(demand, supply, tasks);
}

/* Its copy's last size, and an even part of what the node and its budget have to spare. */
static uint32_t room_for_copy(const struct snug_grant *grant, const struct snug_alloc *lender)
{
    const struct snug_query *const query = grant->query;
    const struct snug_supply supply = snug_free_supply(query, grant->what_if, lender->node);
    uint64_t budget = query->cluster->limits[lender->node].memory_budget;
    uint64_t known_copies = 0;
    uint32_t lenders = 0;

    for (const struct snug_alloc *alloc = query->cluster->nodes[lender->node].allocs; alloc;
         alloc = alloc->next) {
        const struct snug_victim *const victim = snug_find_victim(grant->what_if, alloc->job);

        if (victim ? !victim->is_removed : alloc->job->state == SNUG_JOB_SUSPENDED)
            budget = snug_left(budget, alloc->budgeted_memory);
        if (victim && must_be_asked(victim)) {
            known_copies += alloc->job->loan.copy;
            lenders++;
        }
    }

    const uint64_t for_all =
        snug_min64(budget, snug_left(supply.memory, memory_of_grant(grant, lender->node, &supply)));
    const uint64_t own =
        for_all < known_copies
            ? for_all / snug_max(lenders, 1)
            : lender->job->loan.copy + (for_all - known_copies) / snug_max(lenders, 1);

    return (uint32_t)snug_min64(own, INT32_MAX);
}

struct snug_loan_requests snug_request_loans(const struct snug_grant *grant)
{
    const struct snug_query *const query = grant->query;
    const struct snug_victims victims = grant->what_if.victims;
    struct snug_loan_requests requests = {
        .items = snug_arena_reserve(query->arena, victims.count, sizeof(*requests.items))};

    for (const struct snug_victim *victim = victims.items; victim < victims.items + victims.count;
         victim++) {
        const struct snug_job *const job = victim->job;

        if (must_be_asked(victim))
            requests.items[requests.count++] =
                (struct snug_loan_request){job, room_for_copy(grant, job->allocs)};
        /* The driver cannot finish with a job that is stopped. */
        if (must_be_asked(victim) || (!victim->is_removed && job->loan.stage != SNUG_LOAN_NONE &&
                                      !snug_loan_is_ready(&job->loan, query->question.now)))
            requests.awaited = job;
    }
    return requests;
}
