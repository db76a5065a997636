/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which nodes the jobs-per-node caps close to the job. */
#include "common/sched/rules.h"

#include "common/minmax.h"
#include "common/sched/cap.h"

uint32_t snug_own_cap(const struct snug_sched *sched, uint32_t node)
{
    return snug_cap_for(&sched->job.settings, &sched->cluster->settings[node],
                        sched->job.asked_cap);
}

bool snug_fills_node(const struct snug_sched *sched, uint32_t node)
{
    return sched->cluster->has_caps && snug_own_cap(sched, node) == 1 &&
           snug_cap_fills(&sched->job.settings, &sched->cluster->settings[node]);
}

uint32_t cap_of_alloc(const struct snug_sched *sched, const struct snug_alloc *alloc)
{
    const bool holds = alloc->job->is_enforced || sched->job.settings.mode == SNUG_MODE_ADVISE;

    return holds && alloc->job->state != SNUG_JOB_COMPLETING ? alloc->cap : SNUG_UNLIMITED;
}

struct occupancy occupancy_of(const struct snug_sched *sched, uint32_t node)
{
    struct occupancy occupancy = {.cap = snug_own_cap(sched, node)};

    for (const struct snug_alloc *alloc = sched->cluster->nodes[node].allocs; alloc;
         alloc = alloc->next) {
        if (snug_use_of(sched, alloc).place) {
            occupancy.jobs++;
            occupancy.cap = snug_min(occupancy.cap, cap_of_alloc(sched, alloc));
        }
    }
    return occupancy;
}

bool is_at_cap(const struct snug_sched *sched, uint32_t node)
{
    const struct snug_cluster_node *const counts = &sched->cluster->nodes[node];

    if (!sched->cluster->has_caps || !counts->allocs)
        return false;
    /* The counts settle it where all jobs have the same cap. */
    if (!counts->irregular_jobs && !sched->assumed.count) {
        const uint32_t own = snug_own_cap(sched, node);

        if (counts->running_jobs >= own || counts->running_jobs < counts->least_cap)
            return counts->running_jobs >= own;
    }

    const struct occupancy occupancy = occupancy_of(sched, node);

    return occupancy.jobs >= occupancy.cap;
}

snug_bits *open_among(struct snug_sched *sched, const snug_bits *nodes)
{
    const uint32_t count = sched->cluster->node_count;

    snug_bits_copy(sched->open, nodes, count);
    for (uint32_t node = 0; sched->cluster->has_caps && snug_bits_next(sched->open, count, &node);
         node++)
        snug_bits_put(sched->open, node, !is_at_cap(sched, node));
    return sched->open;
}
