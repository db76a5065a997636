/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/victims/selection.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/minmax.h"

/* This runs under slurmctld's locks. */
enum { MOST_CONFIRMATIONS = 96 };

static int compare(uint64_t first, uint64_t second)
{
    return (first > second) - (first < second);
}

static int cheapest_first(const void *first, const void *second)
{
    const struct option *const a = first;
    const struct option *const b = second;

    if (a->rank != b->rank)
        return compare(a->rank, b->rank);
    if (a->loss != b->loss)
        return compare(a->loss, b->loss);
    return a->memory != b->memory ? compare(a->memory, b->memory)
                                  : compare(a->candidate, b->candidate);
}

static int leanest_first(const void *first, const void *second)
{
    const struct option *const a = first;
    const struct option *const b = second;
    const int by_memory_a_core = compare(a->memory * b->cores, b->memory * a->cores);

    if (by_memory_a_core)
        return by_memory_a_core;
    return a->cores != b->cores ? compare(b->cores, a->cores) : cheapest_first(first, second);
}

static int node_by_node(const void *first, const void *second)
{
    const struct option *const a = first;
    const struct option *const b = second;

    return a->node_order != b->node_order ? compare(a->node_order, b->node_order)
                                          : cheapest_first(first, second);
}

/* What it costs to take every option on a node. */
struct clearing {
    uint32_t node;
    uint32_t top_rank;
    double loss_per_task;
};

static int cheapest_clearing_first(const void *first, const void *second)
{
    const struct clearing *const a = first;
    const struct clearing *const b = second;

    if (a->top_rank != b->top_rank)
        return compare(a->top_rank, b->top_rank);
    if (a->loss_per_task != b->loss_per_task)
        return a->loss_per_task < b->loss_per_task ? -1 : 1;
    return compare(a->node, b->node);
}

/* Each node's place among the nodes, the cheapest to clear first. For free(). */
static uint32_t *order_nodes(struct selection *selection)
{
    const struct snug_preemption *const preemption = selection->preemption;
    struct clearing *const clearings = snug_allocate(preemption->node_count, sizeof(*clearings));
    uint32_t *const places = snug_allocate(preemption->node_count, sizeof(*places));

    selection_set_all(selection, true);
    for (uint32_t i = 0; i < selection->count; i++) {
        const struct option *const option = &selection->options[i];
        const struct snug_candidate *const job = &preemption->candidates[option->candidate];

        for (uint32_t j = 0; j < job->alloc_count; j++) {
            struct clearing *const clearing = &clearings[job->allocs[j].node];

            clearing->top_rank = snug_max(clearing->top_rank, option->rank);
            clearing->loss_per_task += (double)option->loss;
        }
    }
    for (uint32_t node = 0; node < preemption->node_count; node++) {
        const uint32_t room = search_state_room(&selection->state, node);

        clearings[node] = room ? (struct clearing){node, clearings[node].top_rank,
                                                   clearings[node].loss_per_task / room}
                               : (struct clearing){node, UINT32_MAX, INFINITY};
    }
    qsort(clearings, preemption->node_count, sizeof(*clearings), cheapest_clearing_first);
    for (uint32_t place = 0; place < preemption->node_count; place++)
        places[clearings[place].node] = place;
    free(clearings);
    return places;
}

static void find_node_orders(struct selection *selection)
{
    uint32_t *const places = order_nodes(selection);

    for (uint32_t i = 0; i < selection->count; i++) {
        struct option *const option = &selection->options[i];
        const struct snug_candidate *const job =
            &selection->preemption->candidates[option->candidate];

        option->node_order = UINT32_MAX;
        for (uint32_t j = 0; j < job->alloc_count; j++)
            option->node_order = snug_min(option->node_order, places[job->allocs[j].node]);
    }
    free(places);
}

void selection_sort(struct selection *selection, enum option_order order)
{
    static int (*const comparisons[])(const void *, const void *) = {
        [CHEAPEST_FIRST] = cheapest_first,
        [LEANEST_FIRST] = leanest_first,
        [NODE_BY_NODE] = node_by_node,
    };

    if (order == NODE_BY_NODE)
        find_node_orders(selection);
    selection_set_all(selection, false);
    qsort(selection->options, selection->count, sizeof(*selection->options), comparisons[order]);
}

static void list_options(struct selection *selection)
{
    const struct snug_preemption *const preemption = selection->preemption;
    struct option *const options = selection->options;
    uint32_t level = 0;

    for (uint32_t i = 0; i < preemption->candidate_count; i++) {
        const struct snug_candidate *const candidate = &preemption->candidates[i];
        struct option option = {.candidate = i, .rank = candidate->rank};
        /* A job that leaves gives back its licences too, wherever it runs. */
        bool could_help = preemption->confirm && !candidate->is_suspended_in_place;

        for (uint32_t j = 0; j < candidate->alloc_count; j++) {
            option.cores += candidate->allocs[j].cores;
            option.memory += candidate->allocs[j].memory;
            could_help |= preemption->nodes[candidate->allocs[j].node].is_usable;
        }
        option.loss = option.cores * snug_max(candidate->seconds_lost, 1);
        if (could_help)
            options[selection->count++] = option;
    }
    selection_sort(selection, CHEAPEST_FIRST);
    for (uint32_t i = selection->count; i-- > 0;) {
        level += i + 1 < selection->count && options[i].rank != options[i + 1].rank;
        options[i].level = level;
    }
    selection->cost_length = level + 3;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): it is written through the selection. */
struct selection selection_open(const struct snug_preemption *preemption, bool *best)
{
    const size_t most = (size_t)preemption->candidate_count + 3;
    struct selection selection = {
        .preemption = preemption,
        .state = search_state_open(preemption),
        .options = snug_allocate(most, sizeof(*selection.options)),
        .trail = snug_allocate(most, sizeof(*selection.trail)),
        .cost = snug_allocate(most, sizeof(*selection.cost)),
        .best_cost = snug_allocate(most, sizeof(*selection.best_cost)),
        .best = best,
        .obstacle = SNUG_VICTIMS_TOO_FEW,
    };

    list_options(&selection);
    return selection;
}

void selection_close(struct selection *selection)
{
    search_state_release(&selection->state);
    free(selection->options);
    free(selection->trail);
    free(selection->cost);
    free(selection->best_cost);
}

void selection_set(struct selection *selection, uint32_t option, bool taken)
{
    const struct option *const own = &selection->options[option];
    const uint64_t sign = taken ? 1 : UINT64_MAX;

    if (selection_has(selection, option) == taken)
        return;
    search_state_set(&selection->state, own->candidate, taken);
    selection->cost[own->level] += sign * own->loss;
    selection->cost[selection->cost_length - 2] += sign * own->memory;
    selection->cost[selection->cost_length - 1] += sign;
}

void selection_set_all(struct selection *selection, bool taken)
{
    for (uint32_t i = 0; i < selection->count; i++)
        selection_set(selection, i, taken);
}

void selection_set_trail(struct selection *selection, uint32_t from, uint32_t to, bool taken)
{
    while (from < to)
        selection_set(selection, selection->trail[from++], taken);
}

uint32_t selection_take_marked(struct selection *selection, const bool *marked)
{
    uint32_t length = 0;

    for (uint32_t i = 0; i < selection->count; i++) {
        selection_set(selection, i, marked[selection->options[i].candidate]);
        if (selection_has(selection, i))
            selection->trail[length++] = i;
    }
    return length;
}

bool selection_take_within_limits(struct selection *selection, uint32_t option)
{
    const enum snug_verdict verdict =
        search_state_allows(&selection->state, selection->options[option].candidate);

    if (verdict == SNUG_VICTIMS_CHOSEN)
        selection_set(selection, option, true);
    else
        selection->obstacle = verdict;
    return verdict == SNUG_VICTIMS_CHOSEN;
}

bool selection_fits(struct selection *selection)
{
    const struct snug_preemption *const preemption = selection->preemption;

    if (!search_state_fits(&selection->state))
        return false;
    return !selection->confirms ||
           (selection->confirmations++ < MOST_CONFIRMATIONS &&
            preemption->confirm(preemption->context, selection->state.taken));
}

/* Going by halves needs few confirmations when few of many are necessary. */
/* NOLINTNEXTLINE(misc-no-recursion): each level halves the range. */
void selection_prune(struct selection *selection, uint32_t from, uint32_t to)
{
    const uint32_t middle = from + (to - from) / 2;

    selection_set_trail(selection, from, to, false);
    if (from == to || selection_fits(selection))
        return;
    selection_set_trail(selection, from, to, true);
    if (middle > from) {
        selection_prune(selection, middle, to);
        selection_prune(selection, from, middle);
    }
}

bool selection_beats_best(const struct selection *selection)
{
    for (uint32_t i = 0; selection->has_best && i < selection->cost_length; i++) {
        if (selection->cost[i] != selection->best_cost[i])
            return selection->cost[i] < selection->best_cost[i];
    }
    return !selection->has_best;
}

bool selection_keep_if_best(struct selection *selection)
{
    if (!selection_beats_best(selection))
        return false;
    memcpy(selection->best, selection->state.taken, selection->preemption->candidate_count);
    memcpy(selection->best_cost, selection->cost,
           selection->cost_length * sizeof(*selection->cost));
    selection->has_best = true;
    return true;
}
