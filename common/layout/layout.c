/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Ranks the nodes and runs the planner's stages in the order of their priority. */
#include "common/layout/layout.h"

#include <stdlib.h>

#include "common/layout/planner.h"
#include "common/minmax.h"
#include "common/value.h"

static uint32_t usable_room(const struct snug_node *node, const struct snug_tree *tree)
{
    return tree && node->leaf >= tree->count ? 0 : snug_min(node->room, SNUG_MOST_ROOM);
}

/* A counting sort: this runs for every job that the scheduler looks at. */
static bool rank_nodes(struct planner *planner, const struct snug_node *nodes, size_t count,
                       const struct snug_tree *tree, uint32_t most_room)
{
    uint32_t *const first_rank = calloc((size_t)most_room + 1, sizeof(*first_rank));

    if (!first_rank)
        return false;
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
    free(first_rank);
    return true;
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

static enum snug_outcome run_stages(const struct planner *planner, const struct snug_tree *tree,
                                    struct choice *choice, struct snug_layout *layout)
{
    update_node_count(planner, choice,
                      planner->request.min_nodes > 1 ? "node count requested" : "fewest nodes",
                      layout);
    if (layout->count == 0)
        return SNUG_DOES_NOT_FIT;
    layout->fewest = layout->count;
    if (!planner_prefer_light(planner, choice))
        return SNUG_OUT_OF_MEMORY;
    update_node_count(planner, choice, "lightest nodes", layout);
    if (tree) {
        const enum snug_outcome outcome = planner_join_switches(planner, tree, choice);

        if (outcome != SNUG_FITS)
            return outcome;
        update_node_count(planner, choice, "fewest switches", layout);
    }
    planner_avoid_nodes(planner, choice);
    update_node_count(planner, choice,
                      planner->request.avoidance ? planner->request.avoidance : "away from GPUs",
                      layout);
    if (planner->request.style == SNUG_STYLE_AUTO) {
        if (layout->count > 1 && layout->count == layout->fewest)
            layout->reason = "packed under load";
        planner_spare_empty_nodes(planner, choice);
        update_node_count(planner, choice, "keeping empty nodes whole", layout);
    }

    layout->shares = calloc(layout->count, sizeof(*layout->shares));
    if (!layout->shares)
        return SNUG_OUT_OF_MEMORY;
    planner_split(planner, choice, layout->shares);
    for (uint32_t i = 0; i < layout->count; i++)
        layout->shares[i].id = planner->nodes[layout->shares[i].id].id;
    snug_layout_sort(layout);
    return SNUG_FITS;
}

enum snug_outcome snug_layout_plan(const struct snug_request *request,
                                   const struct snug_node *nodes, size_t node_count,
                                   const struct snug_tree *tree, struct snug_layout *layout)
{
    struct planner planner = {.request = *request};
    uint64_t all_room = 0;
    uint32_t most_room = 0;

    *layout = (struct snug_layout){0};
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
        return SNUG_DOES_NOT_FIT;

    const size_t usable = planner.node_count;
    uint32_t *const ranks = reallocarray(NULL, 4 * usable, sizeof(*ranks));
    enum snug_outcome outcome = SNUG_OUT_OF_MEMORY;

    planner.nodes = reallocarray(NULL, usable, sizeof(*planner.nodes));
    if (ranks && planner.nodes && rank_nodes(&planner, nodes, node_count, tree, most_room)) {
        struct choice choice = {.pool = {ranks, planner.node_count},
                                .settled = {ranks + usable, 0}};

        planner.scratch[0] = ranks + 2 * usable;
        planner.scratch[1] = ranks + 3 * usable;
        for (uint32_t rank = 0; rank < usable; rank++)
            ranks[rank] = rank;
        outcome = run_stages(&planner, tree, &choice, layout);
    }
    free(planner.nodes);
    free(ranks);
    if (outcome != SNUG_FITS)
        snug_layout_release(layout);
    return outcome;
}

void snug_layout_release(struct snug_layout *layout)
{
    free(layout->shares);
    *layout = (struct snug_layout){0};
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

uint32_t snug_spread_limit(uint32_t max_spread, uint32_t fewest)
{
    if (max_spread == SNUG_UNLIMITED)
        return SNUG_UNLIMITED;
    return (uint32_t)snug_min64((uint64_t)fewest * max_spread / 1000, SNUG_UNLIMITED);
}
