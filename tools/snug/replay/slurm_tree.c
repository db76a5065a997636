/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Under one top switch, it takes every node that is lighter than the job's heaviest must be. The
 * rest comes from the leaves of those, and then from one further leaf after another.
 */
#include "tools/snug/replay/slurm_tree.h"

#include "common/place/consecutive.h"
#include "plugins/compat/conf_rules.h"

struct candidate {
    uint32_t node;
    uint32_t room;
    uint64_t weight;
    struct candidate *next_on_leaf;
};

/* What lies under a switch. */
struct branch {
    uint32_t nodes; /* after the weights are settled, only those that are light enough */
    uint64_t room;
    uint64_t least_weight;
    struct candidate *first; /* of a leaf's that are not yet taken */
    bool is_used;
    uint32_t distance; /* the sum of those to the leaves in use */
};

struct search {
    const struct site_switches *switches;
    struct branch *branches; /* by switch */
    struct candidate *candidates;
    uint32_t count;
    struct snug_taking taking;
};

static uint32_t parent_of(const struct search *search, uint32_t id)
{
    return search->switches->tree.parents[id];
}

static bool is_under(const struct search *search, uint32_t id, uint32_t top)
{
    while (id != top && id != SNUG_NO_SWITCH)
        id = parent_of(search, id);
    return id == top;
}

static uint32_t leaf_of(const struct search *search, const struct candidate *candidate)
{
    return search->switches->leaves[candidate->node];
}

static void add_candidate(struct search *search, struct candidate candidate)
{
    search->candidates[search->count++] = candidate;
    for (uint32_t id = leaf_of(search, &candidate); id != SNUG_NO_SWITCH;
         id = parent_of(search, id)) {
        struct branch *const branch = &search->branches[id];

        if (!branch->nodes++ || candidate.weight < branch->least_weight)
            branch->least_weight = candidate.weight;
        branch->room += candidate.room;
    }
}

static void drop_nodes(struct search *search, uint32_t leaf, uint32_t count)
{
    for (uint32_t id = leaf; id != SNUG_NO_SWITCH; id = parent_of(search, id))
        search->branches[id].nodes -= snug_min(count, search->branches[id].nodes);
}

static bool holds_rest(const struct search *search, uint64_t room, uint32_t nodes)
{
    return room >= search->taking.tasks && nodes >= search->taking.min_nodes;
}

static uint32_t find_top(const struct search *search)
{
    const uint32_t *const levels = search->switches->levels;
    uint32_t top = SNUG_NO_SWITCH;

    for (uint32_t id = 0; id < search->switches->tree.count; id++) {
        const struct branch *const branch = &search->branches[id];

        if (holds_rest(search, branch->room, branch->nodes) &&
            (top == SNUG_NO_SWITCH || (levels[id] >= levels[top] &&
                                       branch->least_weight <= search->branches[top].least_weight)))
            top = id;
    }
    return top;
}

/* The least weight up to which the nodes under `top` hold the job. */
static uint64_t find_heaviest(const struct search *search, uint32_t top)
{
    for (uint64_t heaviest = search->branches[top].least_weight;;) {
        uint64_t next = UINT64_MAX;
        uint64_t room = 0;
        uint32_t nodes = 0;

        for (const struct candidate *one = search->candidates;
             one < search->candidates + search->count; one++) {
            if (!is_under(search, leaf_of(search, one), top))
                continue;
            next = one->weight > heaviest ? snug_min64(next, one->weight) : next;
            room += one->weight <= heaviest ? one->room : 0;
            nodes += one->weight <= heaviest;
        }
        if (holds_rest(search, room, nodes))
            return heaviest;
        heaviest = next;
    }
}

/* Takes the lighter nodes, and lists those of the heaviest weight by their leaves. */
static void settle_weights(struct search *search, uint32_t top)
{
    const uint64_t heaviest = find_heaviest(search, top);

    for (uint32_t i = search->count; i-- > 0;) {
        struct candidate *const one = &search->candidates[i];
        struct branch *const leaf = &search->branches[leaf_of(search, one)];

        if (one->weight > heaviest || !is_under(search, leaf_of(search, one), top)) {
            drop_nodes(search, leaf_of(search, one), 1);
        } else if (one->weight == heaviest) {
            one->next_on_leaf = leaf->first;
            leaf->first = one;
        }
    }
    for (uint32_t i = 0; i < search->count && snug_can_take(&search->taking); i++) {
        const struct candidate *const one = &search->candidates[i];

        if (one->weight < heaviest && is_under(search, leaf_of(search, one), top)) {
            snug_take(&search->taking, one->node, one->room);
            search->branches[leaf_of(search, one)].is_used = true;
        }
    }
}

static uint32_t distance_between(const struct search *search, uint32_t a, uint32_t b)
{
    uint32_t steps = 0;

    for (; a != b; steps++) {
        if (search->switches->levels[a] < search->switches->levels[b])
            a = parent_of(search, a);
        else
            b = parent_of(search, b);
    }
    return steps;
}

static void take_leaf(struct search *search, uint32_t leaf)
{
    struct branch *const branch = &search->branches[leaf];
    uint32_t taken = 0;

    for (; branch->first && snug_can_take(&search->taking);
         branch->first = branch->first->next_on_leaf, taken++)
        snug_take(&search->taking, branch->first->node, branch->first->room);
    if (tree_counts_nodes_left())
        drop_nodes(search, leaf, taken);
    for (uint32_t id = 0; search->taking.tasks && id < search->switches->tree.count; id++) {
        if (search->branches[id].first)
            search->branches[id].distance += distance_between(search, id, leaf);
    }
}

static bool fits_under(const struct search *search, uint32_t id)
{
    const struct branch *const branch = &search->branches[id];

    return holds_rest(search, tree_counts_cpus() ? branch->room : UINT64_MAX, branch->nodes);
}

/*
 * Positive if leaf `a` fits better: it holds the rest with fewer nodes, or a switch above it does,
 * or else it has more. `*a_fits` tells of the last switches that were compared.
 */
static int compare_fit(const struct search *search, uint32_t a, uint32_t b, bool *a_fits)
{
    for (;; a = parent_of(search, a), b = parent_of(search, b)) {
        const int more = (search->branches[a].nodes > search->branches[b].nodes) -
                         (search->branches[a].nodes < search->branches[b].nodes);

        *a_fits = fits_under(search, a);
        if (*a_fits != fits_under(search, b))
            return *a_fits ? 1 : -1;
        if (*a_fits)
            return -more;
        if (parent_of(search, a) == parent_of(search, b) ||
            parent_of(search, a) == SNUG_NO_SWITCH || parent_of(search, b) == SNUG_NO_SWITCH)
            return more;
    }
}

static bool is_better_leaf(const struct search *search, uint32_t leaf, uint32_t best)
{
    const uint32_t distance = search->branches[leaf].distance;
    bool fits;
    const int fit = compare_fit(search, leaf, best, &fits);

    if (distance == search->branches[best].distance)
        return fit > 0;
    return distance < search->branches[best].distance &&
           (tree_counts_nodes_left() ? fits : fit >= 0);
}

static uint32_t find_next_leaf(const struct search *search)
{
    uint32_t best = SNUG_NO_SWITCH;

    for (uint32_t id = 0; id < search->switches->tree.count; id++) {
        if (search->branches[id].first &&
            (best == SNUG_NO_SWITCH || is_better_leaf(search, id, best)))
            best = id;
    }
    return best;
}

struct snug_layout take_by_tree(const struct snug_query *query,
                                const struct site_switches *switches,
                                const struct weighed_survey *weighed,
                                const struct snug_request *request)
{
    const struct snug_survey *const survey = &weighed->survey;
    struct search search = {
        .switches = switches,
        .branches = snug_arena_allocate(query->arena, switches->tree.count, sizeof(struct branch)),
        .candidates =
            snug_arena_reserve(query->arena, survey->tally.nodes, sizeof(struct candidate)),
        .taking = snug_taking_of(query, survey, request),
    };

    for (uint32_t i = 0; i < survey->run_count; i++) {
        const struct snug_like_nodes *const run = &survey->runs[i];

        for (uint32_t node = run->first; run->room && node < run->end; node++)
            add_candidate(
                &search,
                (struct candidate){.node = node, .room = run->room, .weight = weighed->weights[i]});
    }

    const uint32_t top = find_top(&search);

    if (top == SNUG_NO_SWITCH)
        return (struct snug_layout){0};
    settle_weights(&search, top);
    for (uint32_t id = 0; id < switches->tree.count; id++) {
        if (search.branches[id].is_used)
            take_leaf(&search, id);
    }
    for (uint32_t leaf;
         snug_can_take(&search.taking) && (leaf = find_next_leaf(&search)) != SNUG_NO_SWITCH;)
        take_leaf(&search, leaf);
    return snug_taken(&search.taking);
}
