/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/victims/prefer_layout.h"

#include "common/place/layout.h"
#include "common/victims/search_state.h"

static struct snug_layout plan_without_candidates(const struct snug_preemption *preemption,
                                                  uint32_t top_rank, struct snug_arena *arena)
{
    struct snug_node *const described =
        snug_arena_reserve(arena, preemption->node_count, sizeof(*described));
    struct search_state state = search_state_open(preemption);

    for (uint32_t i = 0; i < preemption->candidate_count; i++) {
        if (preemption->candidates[i].rank <= top_rank &&
            search_state_allows(&state, i) == SNUG_VICTIMS_CHOSEN)
            search_state_set(&state, i, true);
    }
    for (uint32_t i = 0; i < preemption->node_count; i++) {
        const struct snug_supply *const supply = &preemption->nodes[i].supply;

        /* The "tightest" node here is the one on which the fewest cores are busy. */
        described[i] = (struct snug_node){.id = i,
                                          .room = search_state_room(&state, i),
                                          .free_cpus = supply->all_cores - supply->cores};
    }

    search_state_release(&state);
    return snug_layout_plan(&preemption->request, described, preemption->node_count, NULL, arena);
}

struct snug_victim_node *nodes_demanding_layout(const struct snug_preemption *preemption,
                                                uint32_t top_rank, struct snug_arena *arena)
{
    const struct snug_layout layout = plan_without_candidates(preemption, top_rank, arena);

    if (!layout.count)
        return NULL;

    struct snug_victim_node *const nodes =
        snug_arena_copy(arena, preemption->nodes, preemption->node_count, sizeof(*nodes));

    for (uint32_t i = 0; i < preemption->node_count; i++)
        nodes[i].is_usable = false;
    for (uint32_t i = 0; i < layout.count; i++) {
        nodes[layout.shares[i].id].is_usable = true;
        nodes[layout.shares[i].id].least_room = layout.shares[i].tasks;
    }
    return nodes;
}
