/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/sched/resume.h"

#include "common/minmax.h"

/* At equal priority the younger goes first, since it may be the other's preemptor. */
int snug_compare_turns(struct snug_turn a, struct snug_turn b)
{
    if (a.qos_priority != b.qos_priority)
        return a.qos_priority > b.qos_priority ? -1 : 1;
    if (a.start != b.start)
        return a.start > b.start ? -1 : 1;
    return a.id > b.id ? -1 : a.id < b.id;
}

static int compare_jobs(const struct snug_job *a, const struct snug_job *b)
{
    return snug_compare_turns((struct snug_turn){a->facts.start, a->facts.qos_priority, a->id},
                              (struct snug_turn){b->facts.start, b->facts.qos_priority, b->id});
}

static bool has_room_on_node(const struct snug_cluster *cluster, const struct snug_alloc *own,
                             bool heeds_completing)
{
    const struct snug_cluster_node *const node = &cluster->nodes[own->node];
    uint64_t memory = own->memory;
    uint32_t cap = own->job->is_enforced ? own->cap : SNUG_UNLIMITED;
    uint32_t others = 0;
    bool may_have_borrower = false;
    bool has_newcomer = false; /* a borrower's start, or a resumption, since its suspension */

    for (const struct snug_alloc *alloc = node->allocs; alloc; alloc = alloc->next) {
        const struct snug_job *const job = alloc->job;
        const bool is_suspended = job->state == SNUG_JOB_SUSPENDED;
        const bool is_completing = job->state == SNUG_JOB_COMPLETING;
        const bool resumes_later = is_suspended && job->preemptor &&
                                   (!snug_awaits_resume(job) || compare_jobs(job, own->job) > 0);

        if (alloc != own && (alloc->gpu_map & own->gpu_map) && snug_has_lent_gpu(own->job) &&
            !(resumes_later && snug_has_lent_gpu(job)) && (!is_completing || heeds_completing))
            return false;
        if (alloc == own || resumes_later || (is_completing && !heeds_completing))
            continue;
        /* A preemptor that a person has suspended needs its cores when that person resumes it. */
        if (snug_bits_overlap(alloc->core_map, own->core_map, node->facts.core_count) &&
            (!is_suspended || job->preemptor ||
             cluster->outranks(cluster->owner, job->id, own->job->id)))
            return false;
        others++;
        memory += is_completing ? 0 : alloc->memory;
        /* Only a job that may preempt it can have borrowed its memory. */
        if (!is_completing && alloc->memory &&
            cluster->outranks(cluster->owner, job->id, own->job->id)) {
            may_have_borrower = true;
            has_newcomer |= job->facts.start >= own->job->facts.since;
        }
        has_newcomer |= job->state == SNUG_JOB_RUNNING && job->facts.since > job->facts.start &&
                        job->facts.since >= own->job->facts.since;
        cap = job->is_enforced && !is_completing ? snug_min(cap, alloc->cap) : cap;
    }
    /* If RealMemory has been lowered, the jobs that ran side by side before may do so again. */
    return !node->facts.is_down && others < cap &&
           (memory <= node->facts.idle.memory || !may_have_borrower || !has_newcomer);
}

static bool has_room(const struct snug_cluster *cluster, const struct snug_job *job,
                     bool heeds_completing)
{
    for (uint32_t i = 0; i < job->alloc_count; i++) {
        if (!has_room_on_node(cluster, &job->allocs[i], heeds_completing))
            return false;
    }
    return true;
}

bool snug_has_room_to_resume(const struct snug_cluster *cluster, const struct snug_job *job)
{
    return has_room(cluster, job, true);
}

static bool all_have_room(const struct snug_cluster *cluster, const struct snug_job *leader,
                          bool heeds_completing)
{
    for (const struct snug_job *job = leader; job; job = snug_next_component(leader, job)) {
        if (job->state == SNUG_JOB_SUSPENDED &&
            (job->facts.is_stopped_by_hand || !has_room(cluster, job, heeds_completing)))
            return false;
    }
    return true;
}

static int in_turn(const void *first, const void *second)
{
    return compare_jobs(*(struct snug_job *const *)first, *(struct snug_job *const *)second);
}

time_t snug_resume_due_jobs(struct snug_cluster *cluster, time_t now,
                            void (*resume)(void *owner, struct snug_job *leader))
{
    const struct snug_jobs *const suspended = &cluster->jobs[SNUG_JOB_SUSPENDED];
    struct snug_jobs queue = {0};
    time_t again = SNUG_NEVER;

    /* Slurm resumes a heterogeneous job only as a whole, through its leader. */
    for (size_t i = 0; i < suspended->count; i++) {
        if (suspended->items[i]->preemptor && !suspended->items[i]->is_component)
            SNUG_APPEND(queue, suspended->items[i]);
    }
    if (queue.count)
        qsort(queue.items, queue.count, sizeof(struct snug_job *), in_turn);
    for (size_t i = 0; i < queue.count; i++) {
        struct snug_job *const job = queue.items[i];
        time_t due = job->facts.since + cluster->least_suspension;

        if (!all_have_room(cluster, job, false))
            continue;
        if (due <= now && all_have_room(cluster, job, true))
            resume(cluster->owner, job);
        due = due > now ? due : now;
        if (job->state == SNUG_JOB_SUSPENDED && due < again)
            again = due;
    }
    free(queue.items);
    return again;
}
