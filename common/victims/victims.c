/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/victims/victims.h"

#include <string.h>

#include "common/minmax.h"
#include "common/victims/prefer_layout.h"
#include "common/victims/search.h"

/* Enough to tell whether two sets cost the same. */
struct totals {
    uint64_t cores;
    uint64_t cores_by_rank;
    uint64_t loss;
    uint64_t memory;
    uint64_t jobs;
    uint64_t top_rank;
};

static struct totals totals_of(const struct snug_preemption *preemption, const bool *chosen)
{
    struct totals totals = {0};

    for (uint32_t i = 0; i < preemption->candidate_count; i++) {
        const struct snug_candidate *const candidate = &preemption->candidates[i];

        if (!chosen[i])
            continue;
        totals.jobs++;
        totals.top_rank = snug_max((uint32_t)totals.top_rank, candidate->rank);
        for (uint32_t j = 0; j < candidate->alloc_count; j++) {
            totals.cores += candidate->allocs[j].cores;
            totals.cores_by_rank += (uint64_t)candidate->allocs[j].cores * candidate->rank;
            totals.loss += (uint64_t)candidate->allocs[j].cores * candidate->seconds_lost;
            totals.memory += candidate->allocs[j].memory;
        }
    }
    return totals;
}

static void prefer_good_layout(const struct snug_preemption *preemption, bool *chosen)
{
    const struct totals cheapest = totals_of(preemption, chosen);

    if (cheapest.jobs == 0 || preemption->request.tasks == 1 ||
        preemption->request.style == SNUG_STYLE_OFF)
        return;

    struct snug_arena arena = {0};
    struct snug_victim_node *const nodes =
        nodes_demanding_layout(preemption, (uint32_t)cheapest.top_rank, &arena);
    bool *const better_laid_out =
        snug_arena_allocate(&arena, preemption->candidate_count, sizeof(*better_laid_out));
    struct snug_preemption narrowed = *preemption;

    narrowed.nodes = nodes;
    narrowed.confirm = NULL;
    if (nodes && search_for_victims(&narrowed, better_laid_out) == SNUG_VICTIMS_CHOSEN &&
        memcmp(better_laid_out, chosen, preemption->candidate_count) != 0) {
        const struct totals totals = totals_of(preemption, better_laid_out);

        if (memcmp(&totals, &cheapest, sizeof(totals)) == 0 &&
            (!preemption->confirm || preemption->confirm(preemption->context, better_laid_out)))
            memcpy(chosen, better_laid_out, preemption->candidate_count);
    }
    snug_arena_clear(&arena);
}

enum snug_verdict snug_choose_victims(const struct snug_preemption *preemption, bool *chosen)
{
    const enum snug_verdict verdict = search_for_victims(preemption, chosen);

    if (verdict == SNUG_VICTIMS_CHOSEN)
        prefer_good_layout(preemption, chosen);
    return verdict;
}
