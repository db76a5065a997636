/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Ranks the nodes and runs the planner's stages in the order of their priority. */
#include "common/place/layout.h"

#include <stdlib.h>

#include "common/minmax.h"
#include "common/place/planner.h"

static uint32_t usable_room(const struct snug_node *node, const struct snug_tree *tree)
{
    return tree && node->leaf >= tree->count ? 0 : snug_min(node->room, SNUG_MOST_ROOM);
}

/* A counting sort: this runs for every job that the scheduler looks at. */
static void rank_nodes(struct planner *planner, const struct snug_node *nodes, size_t count,
                       const struct snug_tree *tree, uint32_t most_room)
{
    uint32_t *const first_rank =
        snug_arena_allocate(planner->arena, (size_t)most_room + 1, sizeof(*first_rank));

    for (size_t i = 0; i < count; i++)
        first_rank[usable_room(&nodes[i], tree)]++;
    for (uint32_t room = most_room, next = 0; room > 0; room--) {
        const uint32_t alike = first_rank[room];

        first_rank[room] = next;
        next += alike;
    }
    for (size_t i = 0; i < count; i++) {
        const uint32_t room = usable_room(&nodes[i], tree);

        if (room > 0) {
            struct snug_node *const ranked = &planner->nodes[first_rank[room]++];

            *ranked = nodes[i];
            ranked->room = room;
        }
    }
}

/* After a stage, whose `reason` becomes the layout's if it has raised the number of nodes. */
static void update_node_count(const struct planner *planner, const struct choice *choice,
                              const char *reason, struct snug_layout *layout)
{
    const uint32_t count =
        choice->settled.count + planner_nodes_needed(planner, choice, choice->pool);

    if (count > layout->count)
        layout->reason = reason;
    layout->count = count;
}

/* Fills in the shares, whose ids are ranks, and the cost. */
static void split(const struct planner *planner, const struct choice *choice,
                  const struct snug_tree *tree, struct snug_arena *arena,
                  struct snug_layout *layout)
{
    layout->shares = snug_arena_reserve(arena, layout->count, sizeof(*layout->shares));
    planner_split(planner, choice, layout->shares);
    layout->cost = snug_cost_of(planner->nodes, layout->shares, layout->count, tree,
                                planner->request.style == SNUG_STYLE_BALANCED);
}

static uint32_t gaps_left(const struct planner *planner, const struct snug_layout *layout)
{
    uint32_t gaps = 0;

    for (uint32_t i = 0; i < layout->count; i++)
        gaps += layout->shares[i].tasks < planner->nodes[layout->shares[i].id].room;
    return gaps;
}

/* Replaces the packed split by the even one, if that fits as tightly and leaves no more gaps. */
static bool even_out_into_gaps(const struct planner *planner, const struct choice *choice,
                               const struct snug_tree *tree, struct snug_arena *arena,
                               struct snug_layout *packed)
{
    struct planner balanced = *planner;
    struct snug_layout even = *packed;

    balanced.request.style = SNUG_STYLE_BALANCED;
    split(&balanced, choice, tree, arena, &even);
    even.cost.terms[SNUG_COST_UNEVENNESS] = 0;
    if (gaps_left(planner, &even) > gaps_left(planner, packed) ||
        snug_cost_compare(&even.cost, &packed->cost, SNUG_COST_TERMS) > 0)
        return false;
    *packed = even;
    return true;
}

static struct snug_layout run_stages(const struct planner *planner, const struct snug_tree *tree,
                                     struct choice *choice, struct snug_arena *arena)
{
    const char *const first_reason =
        planner->request.min_nodes > 1 ? "node count requested" : "fewest nodes";
    struct snug_layout layout = {0};

    update_node_count(planner, choice, first_reason, &layout);
    if (layout.count == 0)
        return layout;
    layout.fewest = layout.count;
    planner_prefer_light(planner, choice);
    update_node_count(planner, choice, "lightest nodes", &layout);
    if (tree) {
        if (!planner_join_switches(planner, tree, choice))
            return (struct snug_layout){0};
        update_node_count(planner, choice, "fewest switches", &layout);
    }
    planner_avoid_nodes(planner, choice);
    update_node_count(planner, choice,
                      planner->request.avoidance ? planner->request.avoidance : "away from GPUs",
                      &layout);
    if (planner_boot_fewest_cpus(planner, choice)) {
        layout.count = layout.fewest;
        update_node_count(planner, choice, "fewest cores to boot", &layout);
        layout.reason = layout.count > layout.fewest ? layout.reason : first_reason;
    }
    if (planner->request.style == SNUG_STYLE_AUTO || planner->request.takes_any_gaps) {
        planner_spare_empty_nodes(planner, choice);
        update_node_count(planner, choice, "keeping empty nodes whole", &layout);
    }
    split(planner, choice, tree, arena, &layout);
    if (planner->request.style == SNUG_STYLE_AUTO && layout.count > 1 &&
        !planner->request.takes_any_gaps &&
        !even_out_into_gaps(planner, choice, tree, arena, &layout) && layout.count == layout.fewest)
        layout.reason = "packed under load";
    for (uint32_t i = 0; i < layout.count; i++)
        layout.shares[i].id = planner->nodes[layout.shares[i].id].id;
    snug_layout_sort(&layout);
    return layout;
}

struct snug_layout snug_layout_plan(const struct snug_request *request,
                                    const struct snug_node *nodes, size_t node_count,
                                    const struct snug_tree *tree, struct snug_arena *arena)
{
    struct snug_arena scratch = {0};
    struct planner planner = {.request = *request, .arena = &scratch};
    uint64_t all_room = 0;
    uint32_t most_room = 0;

    planner.request.min_nodes = snug_max(request->min_nodes, 1);
    planner.request.max_nodes =
        request->max_nodes ? snug_min(request->max_nodes, request->tasks) : request->tasks;
    for (size_t i = 0; i < node_count; i++) {
        const uint32_t room = usable_room(&nodes[i], tree);

        all_room += room;
        most_room = snug_max(most_room, room);
        planner.node_count += room > 0;
    }
    if (planner.node_count == 0 || all_room < request->tasks ||
        planner.request.min_nodes > planner.request.max_nodes)
        return (struct snug_layout){0};

    struct choice choice = {.pool = planner_list(&planner), .settled = planner_list(&planner)};

    planner.nodes = snug_arena_reserve(&scratch, planner.node_count, sizeof(*planner.nodes));
    planner.scratch[0] = planner_list(&planner).ranks;
    planner.scratch[1] = planner_list(&planner).ranks;
    rank_nodes(&planner, nodes, node_count, tree, most_room);
    for (; choice.pool.count < planner.node_count; choice.pool.count++)
        choice.pool.ranks[choice.pool.count] = choice.pool.count;

    const struct snug_layout layout = run_stages(&planner, tree, &choice, arena);

    snug_arena_clear(&scratch);
    return layout;
}

static int largest_first(const void *first, const void *second)
{
    const struct snug_share *const a = first;
    const struct snug_share *const b = second;

    if (a->tasks != b->tasks)
        return a->tasks > b->tasks ? -1 : 1;
    return (a->id > b->id) - (a->id < b->id);
}

void snug_layout_sort(struct snug_layout *layout)
{
    uint32_t sorted = 1;

    while (sorted < layout->count &&
           largest_first(&layout->shares[sorted - 1], &layout->shares[sorted]) < 0)
        sorted++;
    if (sorted < layout->count)
        qsort(layout->shares, layout->count, sizeof(*layout->shares), largest_first);
}
