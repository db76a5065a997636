/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/rules/cap.h"

#include "common/minmax.h"
#include "common/place/plan.h"
#include "common/place/supply.h"

extern const struct snug_rule snug_cap_rule;

/* A scoped value overrides the cluster's, and of two scoped values the tighter holds. */
static uint32_t combine(const struct snug_settings *job, uint32_t of_job,
                        const struct snug_settings *node, uint32_t of_node, enum snug_key key)
{
    if (!snug_is_scoped(node, key))
        return of_job;
    return snug_is_scoped(job, key) ? snug_min(of_job, of_node) : of_node;
}

uint32_t snug_cap_for(const struct snug_settings *job, const struct snug_settings *node,
                      uint32_t asked)
{
    const uint32_t cap =
        combine(job, job->jobs_per_node, node, node->jobs_per_node, SNUG_KEY_JOBS_PER_NODE);

    if (job->mode == SNUG_MODE_OFF)
        return SNUG_UNLIMITED;
    return job->user_jobs_per_node ? snug_min(cap, asked) : cap;
}

bool snug_cap_fills(const struct snug_settings *job, const struct snug_settings *node)
{
    return combine(job, job->fill_node, node, node->fill_node, SNUG_KEY_FILL_NODE);
}

uint32_t snug_own_cap(const struct snug_query *query, uint32_t node)
{
    return snug_cap_for(&query->job.settings, &query->cluster->settings[node],
                        query->job.asked_cap);
}

bool snug_fills_node(const struct snug_query *query, uint32_t node)
{
    return query->cluster->has_caps && snug_own_cap(query, node) == 1 &&
           snug_cap_fills(&query->job.settings, &query->cluster->settings[node]);
}

uint32_t snug_cap_of_alloc(const struct snug_query *query, const struct snug_alloc *alloc)
{
    const bool holds = alloc->job->is_enforced || snug_is_advice(query);

    return holds && alloc->job->state != SNUG_JOB_COMPLETING ? alloc->cap : SNUG_UNLIMITED;
}

struct snug_occupancy snug_occupancy_of(const struct snug_query *query, struct snug_what_if what_if,
                                        uint32_t node)
{
    struct snug_occupancy occupancy = {.cap = snug_own_cap(query, node)};

    for (const struct snug_alloc *alloc = query->cluster->nodes[node].allocs; alloc;
         alloc = alloc->next) {
        if (snug_use_of(query, what_if, alloc).counts_toward_cap) {
            occupancy.jobs++;
            occupancy.cap = snug_min(occupancy.cap, snug_cap_of_alloc(query, alloc));
        }
    }
    return occupancy;
}

static bool binds(const struct snug_query *query)
{
    return query->cluster->has_caps;
}

static bool closes(const struct snug_query *query, struct snug_what_if what_if, uint32_t node)
{
    const struct snug_node_usage *const totals = &what_if.usage->nodes[node];

    if (!query->cluster->nodes[node].allocs)
        return false;
    /* The totals settle it where all jobs have the same cap. */
    if (!totals->jobs_needing_core_maps && !what_if.victims.count) {
        const uint32_t own = snug_own_cap(query, node);

        if (totals->running_jobs >= own ||
            totals->running_jobs < query->cluster->nodes[node].least_cap)
            return totals->running_jobs >= own;
    }

    const struct snug_occupancy occupancy = snug_occupancy_of(query, what_if, node);

    return occupancy.jobs >= occupancy.cap;
}

/* The nodes that the job needs if it fits only on closed ones; else 0. */
static uint32_t nodes_wanted(const struct snug_query *query, struct snug_what_if what_if,
                             const snug_bits *nodes)
{
    if (query->job.required_nodes)
        return snug_bits_count(nodes, query->cluster->node_count);
    return snug_nodes_needed(query, what_if, snug_open_among(query, what_if, nodes))
               ? 0
               : snug_nodes_needed(query, snug_if_idle(what_if), nodes);
}

static struct snug_wait explain(const struct snug_query *query, struct snug_what_if what_if)
{
    const snug_bits *const nodes =
        query->job.required_nodes ? query->job.required_nodes : snug_eligible_nodes(query);
    uint32_t count = 0;
    uint32_t closed = 0;
    uint32_t cap = 0; /* of the closed nodes, unless they differ */

    for (uint32_t node = 0; snug_bits_next(nodes, query->cluster->node_count, &node); node++) {
        const struct snug_occupancy occupancy = snug_occupancy_of(query, what_if, node);

        count++;
        if (occupancy.jobs >= occupancy.cap)
            cap = closed++ == 0 || cap == occupancy.cap ? occupancy.cap : 0;
    }

    const uint32_t wanted = closed ? nodes_wanted(query, what_if, nodes) : 0;
    struct snug_wait wait = {.rule = snug_cap_rule.name, .until = SNUG_NEVER};

    if (!wanted)
        return snug_as_under_slurm;
    /* The words are logged once, so for a wide job they hold no count that changes as nodes drain.
     */
    if (wanted > 1)
        snug_wait_add(&wait, "it needs %u nodes, and too many are at their cap", wanted);
    else if (count == 1)
        snug_wait_add(&wait, "its only node is at its cap");
    else if (closed == count)
        snug_wait_add(&wait, "all %u nodes are at their cap", count);
    else
        snug_wait_add(&wait, "every node is full or at its cap");
    if (cap)
        snug_wait_add(&wait, " of %u", cap);
    return wait;
}

const struct snug_rule snug_cap_rule = {
    .name = "JobsPerNode",
    .binds = binds,
    .closes = closes,
    .explain = explain,
};
