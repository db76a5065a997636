/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/cluster/job.h"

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

bool snug_any_component_is_on(const struct snug_job *leader, const snug_bits *nodes)
{
    for (const struct snug_job *job = leader; job; job = snug_next_component(leader, job)) {
        if (snug_job_is_on(job, nodes))
            return true;
    }
    return false;
}

bool snug_allows_requeue(const struct snug_job *leader)
{
    for (const struct snug_job *job = leader; job; job = snug_next_component(leader, job)) {
        if (!job->facts.allows_requeue)
            return false;
    }
    return true;
}
