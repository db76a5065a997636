/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The search: greedy passes find a good set, then exchanges or a full enumeration better it. */
#include "common/victims/search.h"

#include <string.h>

#include "common/minmax.h"
#include "common/victims/reduce.h"
#include "common/victims/selection.h"

/* This runs under slurmctld's locks. */
enum { EFFORT_TO_ENUMERATE = 1 << 20, EFFORT_TO_EXCHANGE = 1 << 13 };

/* Takes options in this order until the job fits, then prunes them. */
static void greedy_pass(struct selection *selection, enum option_order order)
{
    uint32_t taken = 0;

    if (order != CHEAPEST_FIRST)
        selection_sort(selection, order);
    for (uint32_t i = 0; i < selection->count && !selection_fits(selection); i++) {
        if (selection_take_within_limits(selection, i))
            selection->trail[taken++] = i;
    }
    if (selection_fits(selection)) {
        selection_prune(selection, 0, taken);
        selection_keep_if_best(selection);
    }
    if (order != CHEAPEST_FIRST)
        selection_sort(selection, CHEAPEST_FIRST);
}

/* NOLINTNEXTLINE(misc-no-recursion): at most SNUG_EXACT_CANDIDATES deep. */
static void enumerate(struct selection *selection, uint32_t first, uint64_t most_effort)
{
    for (uint32_t i = first; i < selection->count && selection->state.effort < most_effort; i++) {
        if (!selection_take_within_limits(selection, i))
            continue;
        if (selection_beats_best(selection) &&
            !(selection_fits(selection) && selection_keep_if_best(selection)))
            enumerate(selection, i + 1, most_effort);
        selection_set(selection, i, false);
    }
}

/* Tries whether one more victim would spare others that together cost more. */
static void exchange(struct selection *selection)
{
    const uint64_t most_effort = selection->state.effort + EFFORT_TO_EXCHANGE;
    uint32_t length = selection_take_marked(selection, selection->best);

    for (uint32_t i = 0; i < selection->count && selection->state.effort < most_effort; i++) {
        if (selection_has(selection, i) || !selection_take_within_limits(selection, i))
            continue;
        selection_prune(selection, 0, length);
        if (selection_keep_if_best(selection)) {
            length = selection_take_marked(selection, selection->best);
            continue;
        }
        selection_set(selection, i, false);
        selection_set_trail(selection, 0, length, true);
    }
}

static void improve(struct selection *selection)
{
    if (selection->count <= SNUG_EXACT_CANDIDATES) {
        selection_set_all(selection, false);
        enumerate(selection, 0, selection->state.effort + EFFORT_TO_ENUMERATE);
    } else if (selection->has_best && !selection->confirms) {
        exchange(selection);
    }
    /* A search that ran out of effort may have kept a set with a victim to spare. */
    if (selection->has_best &&
        (!selection->confirms || selection->count <= SNUG_EXACT_CANDIDATES)) {
        selection_prune(selection, 0, selection_take_marked(selection, selection->best));
        selection_keep_if_best(selection);
    }
}

/* False if the best set is sure to be the best there is, or stops only cores that the job lacks. */
static bool may_be_bettered(const struct selection *selection)
{
    const struct snug_preemption *const preemption = selection->preemption;
    uint64_t cpus = 0;
    uint32_t threads = 1;

    if (selection->count <= SNUG_EXACT_CANDIDATES)
        return false;
    for (uint32_t node = 0; node < preemption->node_count; node++) {
        const struct snug_supply *const supply = &preemption->nodes[node].supply;

        cpus += (uint64_t)supply->cores * supply->threads;
        threads = snug_max(threads, supply->threads);
    }
    for (uint32_t i = 0; selection->has_best && i < selection->count; i++)
        cpus += selection->best[selection->options[i].candidate] * selection->options[i].cores *
                threads;
    return !selection->has_best ||
           cpus >= (uint64_t)preemption->request.tasks * preemption->demand.cpus_per_task + threads;
}

static void search_by_count(struct selection *selection)
{
    selection_set_all(selection, true);
    if (!selection_fits(selection))
        return;
    selection_set_all(selection, false);
    greedy_pass(selection, CHEAPEST_FIRST);
    /* Where a budget binds, small jobs can use it up before they have freed enough. */
    if (selection->obstacle != SNUG_VICTIMS_TOO_FEW)
        greedy_pass(selection, LEANEST_FIRST);
    if (may_be_bettered(selection))
        greedy_pass(selection, NODE_BY_NODE);
    if (!selection->has_best && selection->count > SNUG_EXACT_CANDIDATES)
        reduce_a_sufficient_set(selection, CHEAPEST_NODES);
    improve(selection);
}

static void confirm_best(struct selection *selection)
{
    const struct snug_preemption *const preemption = selection->preemption;

    if (preemption->confirm(preemption->context, selection->best)) {
        selection->confirms = preemption->is_final && preemption->ask_slurm &&
                              may_be_bettered(selection) && slurms_choice_may_be_better(selection);
        if (selection->confirms)
            reduce_a_sufficient_set(selection, SLURMS_CHOICE);
        return;
    }
    selection->has_best = false;
    selection->confirms = true;
    selection->obstacle = SNUG_VICTIMS_TOO_FEW;
    reduce_a_sufficient_set(selection, CHEAPEST_NODES);
    /* If all options together will not do, no part of them will. */
    if (!selection->has_best && selection->obstacle == SNUG_VICTIMS_TOO_FEW)
        return;
    if (preemption->ask_slurm && (preemption->is_final || !selection->has_best))
        reduce_a_sufficient_set(selection, SLURMS_CHOICE);
    improve(selection);
}

enum snug_verdict search_for_victims(const struct snug_preemption *preemption, bool *chosen)
{
    struct selection selection = selection_open(preemption, chosen);

    search_by_count(&selection);
    if (selection.has_best && preemption->confirm)
        confirm_best(&selection);
    if (!selection.has_best)
        memset(chosen, 0, preemption->candidate_count);
    selection_close(&selection);
    return selection.has_best ? SNUG_VICTIMS_CHOSEN : selection.obstacle;
}
