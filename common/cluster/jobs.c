/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The events in a job's life, each of which keeps the model's counts and indexes true. */
#include "common/cluster/cluster.h"

#include "common/minmax.h"

struct snug_job *snug_job_create(uint32_t id, uint32_t alloc_count, uint32_t most_cores)
{
    const size_t words = snug_bits_words(most_cores);
    struct snug_job *const job = snug_allocate(
        1, sizeof(*job) + alloc_count * (sizeof(*job->allocs) + words * sizeof(snug_bits)));

    job->id = id;
    job->allocs = (struct snug_alloc *)(job + 1);
    job->alloc_count = alloc_count;
    job->next_component = job;
    for (uint32_t i = 0; i < alloc_count; i++) {
        job->allocs[i].job = job;
        job->allocs[i].cap = SNUG_UNLIMITED;
        if (words)
            job->allocs[i].core_map = (snug_bits *)(job->allocs + alloc_count) + i * words;
    }
    return job;
}

bool snug_job_is_on(const struct snug_job *job, const snug_bits *nodes)
{
    for (uint32_t i = 0; i < job->alloc_count; i++) {
        if (snug_bits_has(nodes, job->allocs[i].node))
            return true;
    }
    return false;
}

/* Adds allocs of one job to the counts with a `sign` of 1, and takes them out with -1. */
static void count_allocs(struct snug_cluster *cluster, const struct snug_alloc *allocs,
                         uint32_t count, int sign)
{
    const struct snug_job *const job = allocs->job;
    const int runs = job->state == SNUG_JOB_RUNNING ? sign : 0;
    const int completes = job->state == SNUG_JOB_COMPLETING ? sign : 0;
    const int is_irregular = !runs || job->shares_cores ? sign : 0;
    int64_t cores = 0;

    for (const struct snug_alloc *alloc = allocs; alloc < allocs + count; alloc++) {
        struct snug_cluster_node *const node = &cluster->nodes[alloc->node];

        if (alloc->is_released)
            continue;
        cores += alloc->cores;
        node->busy_cores += (uint32_t)runs * alloc->cores;
        node->allocated_memory += (uint64_t)(sign - completes) * alloc->memory;
        node->busy_gpus += (uint32_t)(sign - completes) * alloc->gpus;
        node->running_jobs += (uint32_t)runs;
        node->completing_jobs += (uint32_t)completes;
        node->irregular_jobs += (uint32_t)is_irregular;
        cluster->busy_cores_by_node[alloc->node] =
            node->irregular_jobs ? UINT16_MAX : (uint16_t)node->busy_cores;
        snug_bits_put(cluster->nodes_not_full, alloc->node,
                      node->busy_cores < node->facts.core_count || node->irregular_jobs);
    }
    cluster->busy_cores += (uint64_t)(runs * cores);
    cluster->sharing_jobs += job->shares_cores ? (uint32_t)runs : 0;
}

static void count_job(struct snug_cluster *cluster, const struct snug_job *job, int sign)
{
    if (job->alloc_count)
        count_allocs(cluster, job->allocs, job->alloc_count, sign);
}

static size_t place_in(const struct snug_jobs *jobs, const struct snug_job *job)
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
    const size_t place = place_in(jobs, job);

    jobs->items = snug_insert_at(jobs->items, jobs->count++, sizeof(struct snug_job *), place);
    jobs->items[place] = job;
    count_job(cluster, job, 1);
}

static void withdraw(struct snug_cluster *cluster, const struct snug_job *job)
{
    struct snug_jobs *const jobs = &cluster->jobs[job->state];

    snug_remove_at(jobs->items, jobs->count, sizeof(struct snug_job *), place_in(jobs, job));
    jobs->count--;
    count_job(cluster, job, -1);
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

void snug_cluster_release(struct snug_cluster *cluster, struct snug_alloc *alloc)
{
    if (alloc->is_released)
        return;
    count_allocs(cluster, alloc, 1, -1);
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

void snug_cluster_assume_ended(struct snug_cluster *cluster, struct snug_job *job, bool has_ended)
{
    job->is_assumed_ended = has_ended;
    count_job(cluster, job, has_ended ? -1 : 1);
}
