/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The stages that rank nodes in classes: light before heavy, others before avoided, and
 * partly used before empty.
 */
#include <stdlib.h>

#include "common/minmax.h"
#include "common/place/planner.h"

typedef uint64_t node_class(const struct snug_node *node);

/* As for Slurm, a node that must be booted weighs more than any other. */
static uint64_t by_weight(const struct snug_node *node)
{
    return (uint64_t)(node->power == SNUG_POWERED_DOWN) << 63 | node->weight;
}

static uint64_t by_avoidance(const struct snug_node *node)
{
    return node->is_avoided;
}

uint32_t planner_nodes_needed(const struct planner *planner, const struct choice *choice,
                              struct rank_list pool)
{
    const struct snug_request *const request = &planner->request;
    const uint32_t most = snug_min(pool.count, request->max_nodes - choice->settled.count);
    uint64_t room = choice->settled_room;

    for (uint32_t taken = 1; taken <= most; taken++) {
        room += planner->nodes[pool.ranks[taken - 1]].room;
        if (room >= request->tasks && choice->settled.count + taken >= request->min_nodes)
            return taken;
    }
    return 0;
}

/* `into` may be the pool's own array. */
static struct rank_list of_classes(const struct planner *planner, struct rank_list pool,
                                   node_class *class_of, uint64_t best, uint64_t worst,
                                   uint32_t *into)
{
    uint32_t count = 0;

    for (uint32_t i = 0; i < pool.count; i++) {
        const uint64_t class = class_of(&planner->nodes[pool.ranks[i]]);

        if (class >= best && class <= worst)
            into[count++] = pool.ranks[i];
    }
    return (struct rank_list){into, count};
}

static bool classes_suffice(const struct planner *planner, const struct choice *choice,
                            node_class *class_of, uint64_t worst)
{
    return planner_nodes_needed(
        planner, choice,
        of_classes(planner, choice->pool, class_of, 0, worst, planner->scratch[0]));
}

/*
 * Leaves only class `worst` in the pool, and settles the better nodes: all of them, or those with
 * the most room where the node count is limited.
 */
static void narrow_to(const struct planner *planner, struct choice *choice, node_class *class_of,
                      uint64_t worst)
{
    struct rank_list better = {planner->scratch[0], 0};

    if (worst > 0)
        better = of_classes(planner, choice->pool, class_of, 0, worst - 1, better.ranks);
    choice->pool = of_classes(planner, choice->pool, class_of, worst, worst, choice->pool.ranks);

    const uint32_t places = planner->request.max_nodes - choice->settled.count;
    uint32_t from_better = snug_min(better.count, places);
    uint64_t room = choice->settled_room;

    for (uint32_t i = 0; i < from_better; i++)
        room += planner->nodes[better.ranks[i]].room;
    for (uint32_t from_pool = 1; from_better > 0 && from_pool <= choice->pool.count; from_pool++) {
        room += planner->nodes[choice->pool.ranks[from_pool - 1]].room;
        if (from_better + from_pool > places)
            room -= planner->nodes[better.ranks[--from_better]].room;
        if (room >= planner->request.tasks)
            break;
    }
    for (uint32_t i = 0; i < from_better; i++) {
        choice->settled.ranks[choice->settled.count++] = better.ranks[i];
        choice->settled_room += planner->nodes[better.ranks[i]].room;
    }
}

void planner_avoid_nodes(const struct planner *planner, struct choice *choice)
{
    narrow_to(planner, choice, by_avoidance, !classes_suffice(planner, choice, by_avoidance, 0));
}

/* `into` may be the pool's own array. */
static struct rank_list with_empty_nodes(const struct planner *planner, struct rank_list pool,
                                         uint32_t most, uint32_t *into)
{
    uint32_t count = 0;

    for (uint32_t i = 0, empty = 0; i < pool.count; i++) {
        if (!planner->nodes[pool.ranks[i]].is_empty || empty++ < most)
            into[count++] = pool.ranks[i];
    }
    return (struct rank_list){into, count};
}

static int roomiest_then_tightest(const void *first, const void *second, void *nodes)
{
    const struct snug_node *const a = (const struct snug_node *)nodes + *(const uint32_t *)first;
    const struct snug_node *const b = (const struct snug_node *)nodes + *(const uint32_t *)second;
    const int order = a->room != b->room ? (a->room < b->room ? 1 : -1) : snug_compare_fit(a, b);

    return order ? order : (a > b) - (a < b);
}

void planner_spare_empty_nodes(const struct planner *planner, struct choice *choice)
{
    const uint32_t needed = planner_nodes_needed(planner, choice, choice->pool);
    uint32_t low = 0;

    for (uint32_t high = needed; low < high;) {
        const uint32_t middle = low + (high - low) / 2;
        const uint32_t count = planner_nodes_needed(
            planner, choice, with_empty_nodes(planner, choice->pool, middle, planner->scratch[0]));

        if (count && (count <= needed || planner->request.takes_any_gaps))
            high = middle;
        else
            low = middle + 1;
    }
    /* A job that needs only empty nodes spares none, and takes those that fit it best. */
    if (low == needed && !planner->request.takes_any_gaps)
        return;
    /* Of empty nodes with as much room, the loosest fits are spared. */
    if (low > 0)
        qsort_r(choice->pool.ranks, choice->pool.count, sizeof(*choice->pool.ranks),
                roomiest_then_tightest, planner->nodes);
    choice->pool = with_empty_nodes(planner, choice->pool, low, choice->pool.ranks);
}

static int compare_weights(const void *first, const void *second)
{
    const uint64_t *const a = first;
    const uint64_t *const b = second;

    return (*a > *b) - (*a < *b);
}

void planner_prefer_light(const struct planner *planner, struct choice *choice)
{
    uint64_t *const weights =
        snug_arena_reserve(planner->arena, choice->pool.count, sizeof(*weights));
    uint32_t count = 0;

    for (uint32_t i = 0; i < choice->pool.count; i++) {
        const uint64_t weight = by_weight(&planner->nodes[choice->pool.ranks[i]]);

        /* Neighbours mostly weigh the same, so this leaves little to sort. */
        if (count == 0 || weight != weights[count - 1])
            weights[count++] = weight;
    }
    qsort(weights, count, sizeof(*weights), compare_weights);

    uint32_t low = 0;

    for (uint32_t high = count - 1; weights[low] != weights[high];) {
        const uint32_t middle = low + (high - low) / 2;

        if (classes_suffice(planner, choice, by_weight, weights[middle]))
            high = middle;
        else
            low = middle + 1;
    }
    if (count > 1)
        narrow_to(planner, choice, by_weight, weights[low]);
}
