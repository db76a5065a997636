/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What other jobs keep from the job. cons_tres counts a suspended job's cores as free, so this is
 * what keeps them, and its place under a cap, from every job that could not have suspended it.
 */
#include "common/sched/rules.h"

bool mark_yielding_jobs(struct snug_sched *sched)
{
    const struct snug_jobs *const suspended = &sched->cluster->jobs[SNUG_JOB_SUSPENDED];
    bool any = false;

    for (size_t i = 0; i < suspended->count; i++) {
        struct snug_job *const job = suspended->items[i];

        job->may_yield =
            sched->may_preempt_on && snug_awaits_resume(job) &&
            sched->question.now < snug_cores_kept_from(&job->facts.settings, job->facts.since) &&
            outranks(sched, job);
        any |= job->may_yield;
    }
    return any;
}

void assume_displaced(struct snug_sched *sched, struct snug_victim victim)
{
    SNUG_APPEND(sched->assumed, victim);
    for (struct snug_job *job = victim.job; job; job = snug_next_component(victim.job, job)) {
        job->victim_in = sched->cluster->assumption;
        job->is_removed = victim.is_removed;
    }
}

void assume_no_victims(struct snug_sched *sched)
{
    sched->assumed.count = 0;
    sched->cluster->assumption++;
}

struct snug_use snug_use_of(const struct snug_sched *sched, const struct snug_alloc *alloc)
{
    const struct snug_job *const job = alloc->job;
    const bool is_victim = snug_is_victim(sched, job);

    if (job->is_assumed_ended)
        return (struct snug_use){0};
    /* Backfill itself waits for completing jobs, whose end nobody knows. */
    if (job->state == SNUG_JOB_COMPLETING)
        return (struct snug_use){.place = sched->question.purpose == SNUG_TO_START};
    if (job->state == SNUG_JOB_RUNNING && !is_victim)
        return (struct snug_use){true, true, true};

    /* Where the job may not preempt, a victim stops with the rest of it and gives up nothing. */
    const bool may_take = may_preempt_on(sched, alloc->node);
    const enum snug_protection protection = sched->protection;
    const bool yields =
        may_take &&
        (job->state == SNUG_JOB_RUNNING ||
         (job->may_yield && protection != SNUG_PROTECT_ALL && protection != SNUG_PROTECT_NONE));
    const bool keeps_cores = job->state == SNUG_JOB_RUNNING
                                 ? !yields
                                 : snug_awaits_resume(job) && protection != SNUG_PROTECT_NONE &&
                                       !(yields && protection == SNUG_PROTECT_FROM_LOWER);
    const bool lends_memory = yields && sched->cluster->limits[alloc->node].lends_memory;

    return (struct snug_use){.cores = keeps_cores,
                             .memory = !lends_memory && !(is_victim && job->is_removed),
                             .place = !yields && !(is_victim && may_take)};
}

const struct snug_job *protected_job_on(const struct snug_sched *sched, const snug_bits *nodes)
{
    const struct snug_jobs *const suspended = &sched->cluster->jobs[SNUG_JOB_SUSPENDED];
    const struct snug_job *first = NULL;

    for (size_t i = 0; i < suspended->count; i++) {
        const struct snug_job *const job = suspended->items[i];

        if ((!first || job->id < first->id) && snug_awaits_resume(job) &&
            snug_job_is_on(job, nodes))
            first = job;
    }
    return first;
}
