/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The stage that spans the fewest switches. Under each switch in turn it gathers the largest
 * leaves until one more would do, tries each leaf as that last one, and keeps the best result.
 */
#include <stdlib.h>
#include <string.h>

#include "common/layout/planner.h"
#include "common/minmax.h"

/* A result's costs, the most important first. */
enum {
    SWITCHES,
    TASKS_ON_AVOIDED_NODES,
    NODES,
    UNEVENNESS,
    FREE_GPUS,
    FREE_CPUS,
    EMPTY_NODES,
    LAST_LEAF,
    COSTS
};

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
    uint32_t *leaves_below;
    struct snug_share *shares;
    struct rank_list gathered;
    struct rank_list trial;
    struct choice finished;
    struct rank_list best;
    uint64_t best_costs[COSTS];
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

/* NOLINTNEXTLINE(readability-non-const-parameter): the leaves' lists are written there. */
static void measure_leaves(struct search *search, uint32_t *storage)
{
    const struct planner *const planner = search->planner;
    const struct choice *const start = search->start;
    const uint32_t places = planner->request.max_nodes - start->settled.count;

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

/* The leaves in use, and the switches on the way up to the lowest that joins them all. */
static uint32_t switches_spanned(const struct search *search, uint32_t share_count)
{
    const uint32_t *const parents = search->tree->parents;
    uint32_t *const below = search->leaves_below;
    uint32_t leaves = 0;
    uint32_t spanned = 1;

    for (uint32_t i = 0; i < share_count; i++) {
        uint32_t id = search->planner->nodes[search->shares[i].id].leaf;

        if (below[id])
            continue;
        for (leaves++; id != SNUG_NO_SWITCH; id = parents[id])
            below[id]++;
    }
    for (uint32_t i = 0; i < share_count; i++) {
        for (uint32_t id = search->planner->nodes[search->shares[i].id].leaf;
             id != SNUG_NO_SWITCH && below[id]; id = parents[id]) {
            spanned += below[id] < leaves;
            below[id] = 0;
        }
    }
    return spanned;
}

/* Runs the later stages on the trial, and keeps it if it comes out best. */
static void score_trial(struct search *search, uint64_t last_leaf_size)
{
    const struct planner *const planner = search->planner;
    struct choice *const finished = &search->finished;
    uint64_t costs[COSTS] = {[LAST_LEAF] = last_leaf_size};

    copy_list(&finished->settled, search->start->settled);
    finished->settled_room = search->start->settled_room;
    copy_list(&finished->pool, search->trial);
    planner_avoid_nodes(planner, finished);
    costs[NODES] = planner_split(planner, finished, search->shares);
    costs[SWITCHES] = switches_spanned(search, (uint32_t)costs[NODES]);
    for (uint32_t i = 0; i < costs[NODES]; i++) {
        const struct snug_node *const node = &planner->nodes[search->shares[i].id];
        const uint64_t tasks = search->shares[i].tasks;

        costs[TASKS_ON_AVOIDED_NODES] += node->is_avoided ? tasks : 0;
        costs[UNEVENNESS] += planner_packs(planner) ? 0 : tasks * tasks;
        costs[FREE_GPUS] += node->free_gpus;
        costs[FREE_CPUS] += node->free_cpus;
        costs[EMPTY_NODES] += node->is_empty;
    }

    size_t first = 0;

    while (first < LAST_LEAF && costs[first] == search->best_costs[first])
        first++;
    if (search->best.count == 0 || costs[first] < search->best_costs[first]) {
        memcpy(search->best_costs, costs, sizeof(costs));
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

static void search_all(struct search *search, bool *is_parent)
{
    const struct snug_tree *const tree = search->tree;

    for (uint32_t id = 0; id < tree->count; id++)
        is_parent[tree->parents[id] == SNUG_NO_SWITCH ? id : tree->parents[id]] = true;
    /* The roots come first: if one leaf will do, they find the best, and nothing lower can win. */
    for (uint32_t id = 0; id < tree->count; id++) {
        if (tree->parents[id] == SNUG_NO_SWITCH)
            search_under(search, id);
    }
    for (uint32_t id = 0; id < tree->count && search->best_costs[SWITCHES] != 1; id++) {
        if (is_parent[id] && tree->parents[id] != SNUG_NO_SWITCH)
            search_under(search, id);
    }
}

enum snug_outcome planner_join_switches(const struct planner *planner, const struct snug_tree *tree,
                                        struct choice *choice)
{
    const size_t nodes = planner->node_count;
    uint32_t *const ranks = calloc(6 * nodes + tree->count, sizeof(*ranks));
    bool *const is_parent = calloc(tree->count, sizeof(*is_parent));
    struct search search = {
        .planner = planner,
        .tree = tree,
        .start = choice,
        .leaves = calloc(tree->count, sizeof(*search.leaves)),
        .shares = calloc(nodes, sizeof(*search.shares)),
    };
    enum snug_outcome outcome = SNUG_OUT_OF_MEMORY;

    if (ranks && is_parent && search.leaves && search.shares) {
        search.gathered.ranks = ranks + nodes;
        search.trial.ranks = ranks + 2 * nodes;
        search.finished.settled.ranks = ranks + 3 * nodes;
        search.finished.pool.ranks = ranks + 4 * nodes;
        search.best.ranks = ranks + 5 * nodes;
        search.leaves_below = ranks + 6 * nodes;
        measure_leaves(&search, ranks);
        search_all(&search, is_parent);
        copy_list(&choice->pool, search.best);
        outcome = search.best.count ? SNUG_FITS : SNUG_DOES_NOT_FIT;
    }
    free(search.shares);
    free(search.leaves);
    free(is_parent);
    free(ranks);
    return outcome;
}
