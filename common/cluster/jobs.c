/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The events in a job's life, each of which keeps the model's counts and indexes true. */
#include "common/cluster/cluster.h"

#include "common/minmax.h"

size_t snug_place_among(const struct snug_jobs *jobs, const struct snug_job *job)
{
    size_t low = 0;

    for (size_t high = jobs->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        const struct snug_job *const other = jobs->items[middle];

        if (other->facts.end != job->facts.end ? other->facts.end > job->facts.end
                                               : other->id > job->id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void enter(struct snug_cluster *cluster, struct snug_job *job)
{
    struct snug_jobs *const jobs = &cluster->jobs[job->state];
    const size_t place = snug_place_among(jobs, job);

    jobs->items = snug_insert_at(jobs->items, jobs->count++, sizeof(struct snug_job *), place);
    jobs->items[place] = job;
    snug_usage_count(&cluster->usage, job->allocs, job->alloc_count, 1);
}

static void withdraw(struct snug_cluster *cluster, const struct snug_job *job)
{
    struct snug_jobs *const jobs = &cluster->jobs[job->state];

    snug_remove_at(jobs->items, jobs->count, sizeof(struct snug_job *),
                   snug_place_among(jobs, job));
    jobs->count--;
    snug_usage_count(&cluster->usage, job->allocs, job->alloc_count, -1);
}

static void leave_ring(struct snug_job *job)
{
    struct snug_job *before = job;

    while (before->next_component != job)
        before = before->next_component;
    before->next_component = job->next_component;
    job->next_component = job;
}

static void unlink_alloc(struct snug_cluster *cluster, const struct snug_alloc *alloc)
{
    struct snug_alloc **link = &cluster->nodes[alloc->node].allocs;

    while (*link != alloc)
        link = &(*link)->next;
    *link = alloc->next;
}

void snug_cluster_add_job(struct snug_cluster *cluster, struct snug_job *job,
                          struct snug_job *sibling)
{
    for (struct snug_alloc *alloc = job->allocs; alloc < job->allocs + job->alloc_count; alloc++) {
        struct snug_cluster_node *const node = &cluster->nodes[alloc->node];

        job->cores += alloc->cores;
        node->least_cap = node->allocs ? snug_min(node->least_cap, alloc->cap) : alloc->cap;
        alloc->next = node->allocs;
        node->allocs = alloc;
    }
    if (sibling) {
        job->next_component = sibling->next_component;
        sibling->next_component = job;
    }
    enter(cluster, job);
}

void snug_cluster_update_job(struct snug_cluster *cluster, struct snug_job *job,
                             enum snug_job_state state, const struct snug_job_facts *facts)
{
    const bool moves = state != job->state || facts->end != job->facts.end;

    if (moves)
        withdraw(cluster, job);
    job->state = state;
    job->facts = *facts;
    if (moves)
        enter(cluster, job);
    if (state == SNUG_JOB_COMPLETING)
        leave_ring(job);
}

void snug_cluster_update_loan(struct snug_cluster *cluster, struct snug_job *job,
                              const struct snug_loan *loan)
{
    const uint64_t change = (uint64_t)snug_loan_memory(loan) - snug_loan_memory(&job->loan);

    withdraw(cluster, job);
    job->loan = *loan;
    job->allocs->budgeted_memory += change;
    job->allocs->memory += job->allocs->memory ? change : 0;
    enter(cluster, job);
}

void snug_cluster_release(struct snug_cluster *cluster, struct snug_alloc *alloc)
{
    if (alloc->is_released)
        return;
    snug_usage_count(&cluster->usage, alloc, 1, -1);
    unlink_alloc(cluster, alloc);
    alloc->is_released = true;
}

void snug_cluster_remove_job(struct snug_cluster *cluster, struct snug_job *job)
{
    withdraw(cluster, job);
    leave_ring(job);
    for (uint32_t i = 0; i < job->alloc_count; i++) {
        if (!job->allocs[i].is_released)
            unlink_alloc(cluster, &job->allocs[i]);
    }
    free(job);
}

void snug_cluster_take_jobs(struct snug_cluster *cluster, struct snug_cluster *from)
{
    const struct snug_usage unused = cluster->usage;

    cluster->usage = from->usage;
    from->usage = unused;
    memcpy(cluster->jobs, from->jobs, sizeof(cluster->jobs));
    memset(from->jobs, 0, sizeof(from->jobs));
    for (uint32_t i = 0; i < cluster->node_count; i++) {
        cluster->nodes[i].allocs = from->nodes[i].allocs;
        cluster->nodes[i].least_cap = from->nodes[i].least_cap;
    }
}
