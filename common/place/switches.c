/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The stage that spans the fewest switches. Under each switch in turn it gathers the largest
 * leaves until one more would do, tries each leaf as that last one, and keeps the best result.
 */
#include <stdlib.h>
#include <string.h>

#include "common/minmax.h"
#include "common/place/planner.h"

struct leaf {
    uint32_t id;
    struct rank_list nodes; /* those of the pool */
    uint64_t size;          /* how much of the job it could take */
    bool has_settled_nodes;
};

struct search {
    const struct planner *planner;
    const struct snug_tree *tree;
    const struct choice *start;
    struct leaf *leaves; /* one for every switch; the largest first, once measured */
    struct snug_share *shares;
    struct rank_list gathered;
    struct rank_list trial;
    struct choice finished;
    struct rank_list best;
    struct snug_cost best_cost;
    uint64_t best_last_leaf; /* its size, which decides between equal costs */
};

static bool is_under(const struct snug_tree *tree, uint32_t leaf, uint32_t top)
{
    while (leaf != top && leaf != SNUG_NO_SWITCH)
        leaf = tree->parents[leaf];
    return leaf == top;
}

static int largest_first(const void *first, const void *second)
{
    const struct leaf *const a = first;
    const struct leaf *const b = second;

    if (a->size != b->size)
        return a->size > b->size ? -1 : 1;
    return a->id < b->id ? -1 : 1;
}

static void measure_leaves(struct search *search)
{
    const struct planner *const planner = search->planner;
    const struct choice *const start = search->start;
    const uint32_t places = planner->request.max_nodes - start->settled.count;
    uint32_t *storage = planner_list(planner).ranks;

    for (uint32_t i = 0; i < start->settled.count; i++)
        search->leaves[planner->nodes[start->settled.ranks[i]].leaf].has_settled_nodes = true;
    for (uint32_t i = 0; i < start->pool.count; i++)
        search->leaves[planner->nodes[start->pool.ranks[i]].leaf].nodes.count++;
    for (uint32_t id = 0; id < search->tree->count; id++) {
        struct leaf *const leaf = &search->leaves[id];
        const uint32_t count = leaf->nodes.count;

        leaf->id = id;
        leaf->nodes = (struct rank_list){storage, 0};
        storage += count;
    }
    for (uint32_t i = 0; i < start->pool.count; i++) {
        const struct snug_node *const node = &planner->nodes[start->pool.ranks[i]];
        struct leaf *const leaf = &search->leaves[node->leaf];

        if (leaf->nodes.count < places)
            leaf->size += node->room;
        leaf->nodes.ranks[leaf->nodes.count++] = start->pool.ranks[i];
    }
    /* A job may be short of nodes rather than of room. */
    for (uint32_t id = 0; id < search->tree->count; id++) {
        struct leaf *const leaf = &search->leaves[id];

        leaf->size = snug_min64(leaf->size * planner->request.min_nodes,
                                (uint64_t)leaf->nodes.count * planner->request.tasks);
    }
    qsort(search->leaves, search->tree->count, sizeof(*search->leaves), largest_first);
}

/* Makes the trial the gathered nodes and `added`. Returns whether they suffice. */
static bool extend(struct search *search, struct rank_list added)
{
    const struct rank_list gathered = search->gathered;
    uint32_t i = 0;
    uint32_t j = 0;

    while (i < gathered.count || j < added.count) {
        uint32_t *const next = &search->trial.ranks[i + j];

        if (j == added.count || (i < gathered.count && gathered.ranks[i] < added.ranks[j]))
            *next = gathered.ranks[i++];
        else
            *next = added.ranks[j++];
    }
    search->trial.count = i + j;
    return planner_nodes_needed(search->planner, search->start, search->trial) > 0;
}

static void copy_list(struct rank_list *to, struct rank_list from)
{
    memcpy(to->ranks, from.ranks, from.count * sizeof(*from.ranks));
    to->count = from.count;
}

/* Runs the later stages on the trial, and keeps it if it comes out best. */
static void score_trial(struct search *search, uint64_t last_leaf_size)
{
    const struct planner *const planner = search->planner;
    struct choice *const finished = &search->finished;

    copy_list(&finished->settled, search->start->settled);
    finished->settled_room = search->start->settled_room;
    copy_list(&finished->pool, search->trial);
    planner_avoid_nodes(planner, finished);

    const uint32_t count = planner_split(planner, finished, search->shares);
    const struct snug_cost cost =
        snug_cost_of(planner->nodes, search->shares, count, search->tree, !planner_packs(planner));
    const int order =
        search->best.count ? snug_cost_compare(&cost, &search->best_cost, SNUG_COST_TERMS) : -1;

    if (order < 0 || (order == 0 && last_leaf_size < search->best_last_leaf)) {
        search->best_cost = cost;
        search->best_last_leaf = last_leaf_size;
        copy_list(&search->best, search->trial);
    }
}

/* The leaves of the settled nodes cost nothing more. Fails if one of them is not under `top`. */
static bool gather_settled_leaves(struct search *search, uint32_t top)
{
    search->gathered.count = 0;
    for (uint32_t i = 0; search->start->settled.count && i < search->tree->count; i++) {
        const struct leaf *const leaf = &search->leaves[i];

        if (!leaf->has_settled_nodes)
            continue;
        if (!is_under(search->tree, leaf->id, top))
            return false;
        extend(search, leaf->nodes);
        copy_list(&search->gathered, search->trial);
    }
    return true;
}

static void search_under(struct search *search, uint32_t top)
{
    /* In nodes looked at. Enough to try every leaf alone; it cuts short only the widest jobs. */
    uint64_t effort_left = 2 * (uint64_t)search->start->pool.count + 4096;
    bool is_trying_last_leaves = false;

    if (!gather_settled_leaves(search, top))
        return;
    if (extend(search, (struct rank_list){0})) {
        score_trial(search, 0);
        return;
    }
    for (uint32_t i = 0; i < search->tree->count && search->leaves[i].size && effort_left; i++) {
        const struct leaf *const leaf = &search->leaves[i];

        if (leaf->has_settled_nodes || !is_under(search->tree, leaf->id, top))
            continue;
        if (extend(search, leaf->nodes)) {
            score_trial(search, leaf->size);
            is_trying_last_leaves = true;
        } else if (!is_trying_last_leaves) {
            copy_list(&search->gathered, search->trial);
        }
        if (is_trying_last_leaves)
            effort_left = snug_left(effort_left, search->trial.count);
    }
}

static void search_all(struct search *search)
{
    const struct snug_tree *const tree = search->tree;
    bool *const is_parent = snug_arena_allocate(search->planner->arena, tree->count, sizeof(bool));

    for (uint32_t id = 0; id < tree->count; id++)
        is_parent[tree->parents[id] == SNUG_NO_SWITCH ? id : tree->parents[id]] = true;
    /* The roots come first: if one leaf will do, they find the best, and nothing lower can win. */
    for (uint32_t id = 0; id < tree->count; id++) {
        if (tree->parents[id] == SNUG_NO_SWITCH)
            search_under(search, id);
    }
    for (uint32_t id = 0; id < tree->count && search->best_cost.terms[SNUG_COST_SWITCHES] != 1;
         id++) {
        if (is_parent[id] && tree->parents[id] != SNUG_NO_SWITCH)
            search_under(search, id);
    }
}

bool planner_join_switches(const struct planner *planner, const struct snug_tree *tree,
                           struct choice *choice)
{
    struct search search = {
        .planner = planner,
        .tree = tree,
        .start = choice,
        .leaves = snug_arena_allocate(planner->arena, tree->count, sizeof(*search.leaves)),
        .shares = snug_arena_reserve(planner->arena, planner->node_count, sizeof(*search.shares)),
        .gathered = planner_list(planner),
        .trial = planner_list(planner),
        .finished = {.settled = planner_list(planner), .pool = planner_list(planner)},
        .best = planner_list(planner),
    };

    measure_leaves(&search);
    search_all(&search);
    choice->pool = search.best;
    return search.best.count > 0;
}
