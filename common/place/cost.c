/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/place/cost.h"

#include "common/array.h"

/* The leaves in use, and the switches on the way up to the lowest that joins them all. */
static uint32_t switches_spanned(const struct snug_node *nodes, const struct snug_share *shares,
                                 uint32_t count, const struct snug_tree *tree)
{
    uint32_t *const leaves_below = snug_allocate(tree->count, sizeof(*leaves_below));
    uint32_t leaves = 0;
    uint32_t spanned = 1;

    for (uint32_t i = 0; i < count; i++) {
        uint32_t id = nodes[shares[i].id].leaf;

        if (id >= tree->count || leaves_below[id])
            continue;
        for (leaves++; id != SNUG_NO_SWITCH; id = tree->parents[id])
            leaves_below[id]++;
    }
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t id = nodes[shares[i].id].leaf; id < tree->count && leaves_below[id];
             id = tree->parents[id]) {
            spanned += leaves_below[id] < leaves;
            leaves_below[id] = 0;
        }
    }
    free(leaves_below);
    return spanned;
}

struct snug_cost snug_cost_of(const struct snug_node *nodes, const struct snug_share *shares,
                              uint32_t count, const struct snug_tree *tree, bool wants_even)
{
    struct snug_cost cost = {{
        [SNUG_COST_SWITCHES] = tree ? switches_spanned(nodes, shares, count, tree) : 0,
        [SNUG_COST_NODES] = count,
    }};
    uint64_t *const terms = cost.terms;
    uint64_t all_weight = 0;

    for (const struct snug_share *share = shares; share < shares + count; share++) {
        const struct snug_node *const node = &nodes[share->id];

        all_weight += node->weight;
        if (node->weight > terms[SNUG_COST_HEAVIEST_WEIGHT])
            terms[SNUG_COST_HEAVIEST_WEIGHT] = node->weight;
        if (node->power == SNUG_POWERED_DOWN) {
            terms[SNUG_COST_BOOTED_CPUS] += node->free_cpus;
            if (node->weight >= terms[SNUG_COST_HEAVIEST_BOOT])
                terms[SNUG_COST_HEAVIEST_BOOT] = node->weight + 1;
        }
        terms[SNUG_COST_TASKS_ON_AVOIDED_NODES] += node->is_avoided ? share->tasks : 0;
        terms[SNUG_COST_UNEVENNESS] += wants_even ? (uint64_t)share->tasks * share->tasks : 0;
#pragma GCC unroll 16
        for (enum snug_cost_term term = SNUG_FIRST_COST_OF_FIT; term < SNUG_COST_TERMS; term++)
            terms[term] += snug_cost_of_node(node, term);
    }
    /* Each node takes off as much as it is lighter than the heaviest. */
    terms[SNUG_COST_LIGHTER_NODES_UNUSED] =
        UINT64_MAX - (terms[SNUG_COST_HEAVIEST_WEIGHT] * count - all_weight);
    return cost;
}

int snug_cost_compare(const struct snug_cost *a, const struct snug_cost *b, enum snug_cost_term end)
{
    for (enum snug_cost_term term = 0; term < end; term++) {
        if (a->terms[term] != b->terms[term])
            return a->terms[term] < b->terms[term] ? -1 : 1;
    }
    return 0;
}
