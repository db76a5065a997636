/* SPDX-License-Identifier: GPL-2.0-or-later */
/* --snug-own-jobs-per-node: the job starts only where fewer than so many of its user's jobs run. */
#include "common/place/supply.h"

static bool binds(const struct snug_query *query)
{
    return query->job.own_jobs_per_node && query->job.settings.mode != SNUG_MODE_OFF;
}

static bool closes(const struct snug_query *query, struct snug_what_if what_if, uint32_t node)
{
    uint32_t left = query->job.own_jobs_per_node;

    for (const struct snug_alloc *alloc = query->cluster->nodes[node].allocs; alloc && left;
         alloc = alloc->next)
        left -= alloc->job->user == query->job.user &&
                snug_use_of(query, what_if, alloc).counts_toward_cap;
    return !left;
}

/* What the user's last jobs to end there by `start` give up. */
static struct snug_supply freed_by_own_jobs(const struct snug_query *query, time_t start,
                                            uint32_t node)
{
    struct snug_supply freed = query->cluster->nodes[node].facts.idle;

    freed.cores = 0;
    freed.memory = query->job.has_memory_scheduled ? 0 : SNUG_MEMORY_NOT_SCHEDULED;
    for (const struct snug_alloc *alloc = query->cluster->nodes[node].allocs; alloc;
         alloc = alloc->next) {
        const struct snug_job *const job = alloc->job;

        if (job->user != query->job.user || job->state != SNUG_JOB_RUNNING ||
            job->facts.end != start)
            continue;
        freed.cores += alloc->cores;
        freed.memory += alloc->memory;
        freed.gres += query->job.gres_kinds ? query->backend->alloc_gres(query, 0, alloc) : 0;
    }
    return freed;
}

/*
 * A reservation is of whole nodes, and would keep other users from their idle cores. A job that
 * fits into the place of the one that it waits for can do without.
 */
static bool needs_no_reservation(const struct snug_query *query, time_t start,
                                 const snug_bits *nodes)
{
    uint64_t room = 0;

    for (uint32_t node = 0; snug_bits_next(nodes, query->cluster->node_count, &node); node++) {
        const struct snug_supply freed = freed_by_own_jobs(query, start, node);
        const uint32_t here = snug_room(&query->job.shape.demand, &freed);

        if (!here)
            return false;
        room += here;
    }
    return room >= query->job.shape.request.tasks && query->job.gres_kinds <= 1;
}

const struct snug_rule snug_own_jobs_rule = {
    .name = "OwnJobsPerNode",
    .reason = "the nodes with room for it run too many of its user's jobs",
    .binds = binds,
    .closes = closes,
    .needs_no_reservation = needs_no_reservation,
};
