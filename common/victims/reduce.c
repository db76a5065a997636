/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/victims/reduce.h"

#include <stdlib.h>

#include "common/array.h"

/* Each rules out one place for the job, such as a block or a switch. */
enum { MOST_ATTEMPTS = 16 };

/* By candidate. */
struct marks {
    bool *allowed;
    bool *trial;
};

static struct marks allow_each_within_limits(struct selection *selection)
{
    const uint32_t count = selection->preemption->candidate_count;
    const struct marks marks = {snug_allocate(count, sizeof(bool)),
                                snug_allocate(count, sizeof(bool))};

    selection_set_all(selection, false);
    for (uint32_t i = 0; i < selection->count; i++) {
        marks.allowed[selection->options[i].candidate] = selection_take_within_limits(selection, i);
        selection_set(selection, i, false);
    }
    return marks;
}

/* These questions are few and must all be answered, so they use up no confirmations. */
static bool suffices(struct selection *selection)
{
    const struct snug_preemption *const preemption = selection->preemption;

    return search_state_fits(&selection->state) &&
           (!selection->confirms ||
            preemption->confirm(preemption->context, selection->state.taken));
}

static bool marked_suffice(struct selection *selection, const bool *marked)
{
    selection_take_marked(selection, marked);
    return suffices(selection);
}

/* Marks those of `among` that are on the nodes of the last answer. */
static void mark_on_its_nodes(const struct snug_preemption *preemption, const bool *among,
                              bool *marked)
{
    for (uint32_t i = 0; i < preemption->candidate_count; i++)
        marked[i] = among[i] && preemption->is_on_its_nodes(preemption->context, i);
}

/* Slurm counts on what a suspended job keeps, and knows of no cap, so its choice may fall short. */
static bool take_slurms_choice(struct selection *selection, struct marks marks)
{
    const struct snug_preemption *const preemption = selection->preemption;

    if (!preemption->ask_slurm(preemption->context, marks.allowed, marks.trial))
        return false;
    selection_take_marked(selection, marks.trial);
    mark_on_its_nodes(preemption, marks.allowed, marks.trial);
    return suffices(selection) || marked_suffice(selection, marks.trial);
}

static void take_first(struct selection *selection, uint32_t count, uint32_t length)
{
    selection_set_trail(selection, count, length, false);
    selection_set_trail(selection, 0, count, true);
}

/* The shortest run of the allowed options that will do, and of that only what is on its nodes. */
static bool take_shortest_run(struct selection *selection, struct marks marks)
{
    const struct snug_preemption *const preemption = selection->preemption;
    const uint32_t length = selection_take_marked(selection, marks.allowed);
    uint32_t enough = length;

    if (!suffices(selection))
        return false;
    for (uint32_t least = 0; least < enough;) {
        const uint32_t middle = least + (enough - least) / 2;

        take_first(selection, middle, length);
        if (suffices(selection))
            enough = middle;
        else
            least = middle + 1;
    }
    take_first(selection, enough, length);
    if (!selection->confirms || !preemption->is_on_its_nodes || !suffices(selection))
        return true;
    mark_on_its_nodes(preemption, selection->state.taken, marks.trial);
    if (!marked_suffice(selection, marks.trial)) {
        selection_take_marked(selection, marks.allowed);
        take_first(selection, enough, length);
    }
    return true;
}

static uint32_t retrace(struct selection *selection)
{
    return selection_take_marked(selection, selection->state.taken);
}

static void disallow_largest(const struct selection *selection, struct marks marks)
{
    const struct snug_preemption *const preemption = selection->preemption;
    uint64_t most = 0;

    for (uint32_t i = 0; i < preemption->candidate_count; i++) {
        if (selection->state.taken[i] && preemption->candidates[i].cores_stopped > most)
            most = preemption->candidates[i].cores_stopped;
    }
    for (uint32_t i = 0; i < preemption->candidate_count; i++)
        marks.allowed[i] &=
            !selection->state.taken[i] || preemption->candidates[i].cores_stopped < most;
}

/* If not, it disallows the largest options, or those that a node's budget has no room for. */
static bool is_within_limits(struct selection *selection, struct marks marks)
{
    bool is_within = true;

    if (selection->state.cores_stopped > selection->preemption->most_cores_stopped) {
        selection->obstacle = SNUG_VICTIMS_OVER_COLLATERAL;
        disallow_largest(selection, marks);
        return false;
    }

    for (uint32_t i = 0; i < selection->preemption->candidate_count; i++)
        marks.trial[i] = selection->state.taken[i];
    selection_sort(selection, CHEAPEST_FIRST);
    for (uint32_t i = 0; i < selection->count; i++) {
        const uint32_t candidate = selection->options[i].candidate;

        if (marks.trial[candidate] && !selection_take_within_limits(selection, i))
            is_within = marks.allowed[candidate] = false;
    }
    return is_within;
}

void reduce_a_sufficient_set(struct selection *selection, enum first_set first)
{
    const struct marks marks = allow_each_within_limits(selection);

    for (int attempts = 0; attempts < MOST_ATTEMPTS; attempts++) {
        selection_sort(selection, NODE_BY_NODE);
        if (!(first == SLURMS_CHOICE ? take_slurms_choice : take_shortest_run)(selection, marks))
            break;
        selection->confirmations = 0;
        selection_prune(selection, 0, retrace(selection));
        if (is_within_limits(selection, marks)) {
            selection_keep_if_best(selection);
            break;
        }
    }
    selection_sort(selection, CHEAPEST_FIRST);
    free(marks.allowed);
    free(marks.trial);
}

bool slurms_choice_may_be_better(struct selection *selection)
{
    const struct snug_preemption *const preemption = selection->preemption;
    const struct marks marks = allow_each_within_limits(selection);
    bool may_be_better = preemption->ask_slurm(preemption->context, marks.allowed, marks.trial) &&
                         marked_suffice(selection, marks.trial);

    if (may_be_better) {
        selection_prune(selection, 0, retrace(selection));
        may_be_better = selection_beats_best(selection);
    }
    free(marks.allowed);
    free(marks.trial);
    return may_be_better;
}
