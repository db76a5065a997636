/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which of the jobs in a preemptor's way takes it past a limit, and by what figures. */
#include "common/sched/rules.h"

static void find_on_nodes(const struct snug_sched *sched, const struct snug_job *job,
                          struct snug_wait *wait)
{
    const bool counts_memory = wait->cause == SNUG_WAIT_SUSPEND_MEMORY;

    for (const struct snug_alloc *own = job->allocs; own < job->allocs + job->alloc_count; own++) {
        const struct snug_node_limits *const limits = &sched->cluster->limits[own->node];
        const uint64_t limit = counts_memory ? limits->memory_budget : limits->max_suspended;
        const uint64_t amount = counts_memory ? own->memory_held : 1;
        uint64_t in_all = 0;

        for (const struct snug_alloc *alloc = sched->cluster->nodes[own->node].allocs; alloc;
             alloc = alloc->next) {
            if (alloc->job->state == SNUG_JOB_SUSPENDED || snug_is_victim(sched, alloc->job))
                in_all += counts_memory ? alloc->memory_held : 1;
        }
        if (in_all <= limit || amount <= wait->own)
            continue;
        wait->job = job->id;
        wait->names_node = true;
        wait->node = own->node;
        wait->own = amount;
        wait->in_all = in_all;
        wait->limit = limit;
    }
}

static void count_cores(const struct snug_victim *victim, struct snug_wait *wait)
{
    const uint64_t cores = snug_cores_stopped(victim);

    wait->in_all += cores;
    if (cores > wait->own) {
        wait->job = victim->job->id;
        wait->own = cores;
    }
}

void find_blocker(struct snug_sched *sched, const struct snug_victims *victims,
                  struct snug_wait *wait)
{
    assume_no_victims(sched);
    for (size_t i = 0; i < victims->count; i++)
        assume_displaced(sched, victims->items[i]);
    for (size_t i = 0; i < victims->count; i++) {
        const struct snug_job *const leader = victims->items[i].job;

        if (wait->cause == SNUG_WAIT_COLLATERAL) {
            count_cores(&victims->items[i], wait);
            continue;
        }
        for (const struct snug_job *job = leader; job; job = snug_next_component(leader, job))
            find_on_nodes(sched, job, wait);
    }
    assume_no_victims(sched);
}
