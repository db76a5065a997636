/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/cap.h"

#include <stdlib.h>

#include "common/minmax.h"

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

    return job->user_jobs_per_node ? snug_min(cap, asked) : cap;
}

bool snug_cap_fills(const struct snug_settings *job, const struct snug_settings *node)
{
    return combine(job, job->fill_node, node, node->fill_node, SNUG_KEY_FILL_NODE);
}

uint32_t snug_cap_in_force(uint32_t cap, const struct snug_resident *residents, size_t count)
{
    for (size_t i = 0; i < count; i++)
        cap = snug_min(cap, residents[i].cap);
    return cap;
}

static int last_to_end_first(const void *first, const void *second)
{
    const struct snug_resident *const a = first;
    const struct snug_resident *const b = second;

    return (a->end < b->end) - (a->end > b->end);
}

time_t snug_cap_opens_at(uint32_t cap, struct snug_resident *residents, size_t count)
{
    if (count < snug_cap_in_force(cap, residents, count))
        return 0;
    if (count > 1)
        qsort(residents, count, sizeof(*residents), last_to_end_first);

    /* Go back from the empty node, to the first resident that cannot stay. */
    size_t staying = 0;

    while (staying + 1 < (cap = snug_min(cap, residents[staying].cap)))
        staying++;
    return residents[staying].end;
}
