/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The search: greedy passes find a good set, then exchanges or a full enumeration better it. */
#include "common/victims/search.h"

#include <stdlib.h>
#include <string.h>

#include "common/minmax.h"
#include "common/victims/search_state.h"

/* This runs under slurmctld's locks, so both kinds of work are bounded. */
enum { MOST_CONFIRMATIONS = 48, EFFORT_TO_ENUMERATE = 1 << 20, EFFORT_TO_EXCHANGE = 1 << 13 };

/* A candidate that could help. */
struct option {
    uint32_t candidate;
    uint32_t rank;
    uint32_t level; /* its place in a cost; the highest rank has level 0 */
    uint64_t cores;
    uint64_t loss; /* in core seconds */
    uint64_t memory;
};

struct search {
    const struct snug_preemption *preemption;
    struct search_state state;
    struct option *options;
    uint32_t count;
    uint32_t *trail; /* options, in the order in which a pass took them */
    uint32_t cost_length;
    uint64_t *cost; /* of what is taken: loss by level, then memory, then jobs */
    uint64_t *best_cost;
    bool *best;
    bool has_best;
    bool confirms;
    uint32_t confirmations;
    enum snug_verdict obstacle;
};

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

/* Where a budget binds, small jobs can use it up before they have freed enough. */
static int leanest_first(const void *first, const void *second)
{
    const struct option *const a = first;
    const struct option *const b = second;
    const int by_memory_a_core = compare(a->memory * b->cores, b->memory * a->cores);

    if (by_memory_a_core)
        return by_memory_a_core;
    return a->cores != b->cores ? compare(b->cores, a->cores) : cheapest_first(first, second);
}

static bool is_taken(const struct search *search, uint32_t option)
{
    return search->state.taken[search->options[option].candidate];
}

static void set(struct search *search, uint32_t index, bool taken)
{
    const struct option *const option = &search->options[index];
    const uint64_t sign = taken ? 1 : UINT64_MAX;

    if (is_taken(search, index) == taken)
        return;
    search_state_set(&search->state, option->candidate, taken);
    search->cost[option->level] += sign * option->loss;
    search->cost[search->cost_length - 2] += sign * option->memory;
    search->cost[search->cost_length - 1] += sign;
}

static void set_all(struct search *search, bool taken)
{
    for (uint32_t i = 0; i < search->count; i++)
        set(search, i, taken);
}

static bool take_within_budget(struct search *search, uint32_t index)
{
    const enum snug_verdict verdict =
        search_state_allows(&search->state, search->options[index].candidate);

    if (verdict == SNUG_VICTIMS_CHOSEN)
        set(search, index, true);
    else
        search->obstacle = verdict;
    return verdict == SNUG_VICTIMS_CHOSEN;
}

static bool fits(struct search *search)
{
    if (!search_state_fits(&search->state))
        return false;
    return !search->confirms ||
           (search->confirmations++ < MOST_CONFIRMATIONS &&
            search->preemption->confirm(search->preemption->context, search->state.taken));
}

static bool beats_best(const struct search *search)
{
    for (uint32_t i = 0; search->has_best && i < search->cost_length; i++) {
        if (search->cost[i] != search->best_cost[i])
            return search->cost[i] < search->best_cost[i];
    }
    return !search->has_best;
}

static bool keep_if_best(struct search *search)
{
    if (!beats_best(search))
        return false;
    memcpy(search->best, search->state.taken, search->preemption->candidate_count);
    memcpy(search->best_cost, search->cost, search->cost_length * sizeof(*search->cost));
    search->has_best = true;
    return true;
}

static void set_trail(struct search *search, uint32_t from, uint32_t to, bool taken)
{
    while (from < to)
        set(search, search->trail[from++], taken);
}

/*
 * Gives back, the last first, each option in that part of the trail that the job can do without.
 * Going by halves needs few confirmations when few of many are necessary.
 */
/* NOLINTNEXTLINE(misc-no-recursion): each level halves the range. */
static void prune(struct search *search, uint32_t from, uint32_t to)
{
    const uint32_t middle = from + (to - from) / 2;

    set_trail(search, from, to, false);
    if (from == to || fits(search))
        return;
    set_trail(search, from, to, true);
    if (middle > from) {
        prune(search, middle, to);
        prune(search, from, middle);
    }
}

/* Takes options in their present order until the job fits, then prunes them. */
static void greedy_pass(struct search *search)
{
    uint32_t taken = 0;

    set_all(search, false);
    for (uint32_t i = 0; i < search->count; i++) {
        if (!search->confirms && search_state_fits(&search->state))
            break;
        if (take_within_budget(search, i))
            search->trail[taken++] = i;
    }
    if (fits(search)) {
        prune(search, 0, taken);
        keep_if_best(search);
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): at most SNUG_EXACT_CANDIDATES deep. */
static void enumerate(struct search *search, uint32_t first, uint64_t most_effort)
{
    for (uint32_t i = first; i < search->count && search->state.effort < most_effort; i++) {
        if (!take_within_budget(search, i))
            continue;
        if (beats_best(search) && !(fits(search) && keep_if_best(search)))
            enumerate(search, i + 1, most_effort);
        set(search, i, false);
    }
}

static uint32_t take_best(struct search *search)
{
    uint32_t length = 0;

    for (uint32_t i = 0; i < search->count; i++) {
        set(search, i, search->best[search->options[i].candidate]);
        if (is_taken(search, i))
            search->trail[length++] = i;
    }
    return length;
}

/* Tries whether one more victim would spare others that together cost more. */
static void exchange(struct search *search)
{
    const uint64_t most_effort = search->state.effort + EFFORT_TO_EXCHANGE;
    uint32_t length = take_best(search);

    for (uint32_t i = 0; i < search->count && search->state.effort < most_effort; i++) {
        if (is_taken(search, i) || !take_within_budget(search, i))
            continue;
        prune(search, 0, length);
        if (keep_if_best(search)) {
            length = take_best(search);
            continue;
        }
        set(search, i, false);
        set_trail(search, 0, length, true);
    }
}

static void run_passes(struct search *search)
{
    search->has_best = false;
    greedy_pass(search);
    if (search->obstacle != SNUG_VICTIMS_TOO_FEW) {
        qsort(search->options, search->count, sizeof(*search->options), leanest_first);
        greedy_pass(search);
        qsort(search->options, search->count, sizeof(*search->options), cheapest_first);
    }
    if (search->count <= SNUG_EXACT_CANDIDATES) {
        set_all(search, false);
        enumerate(search, 0, search->state.effort + EFFORT_TO_ENUMERATE);
    } else if (search->has_best) {
        exchange(search);
    }
    /* A search that ran out of effort may have kept a set with a victim to spare. */
    if (search->has_best) {
        prune(search, 0, take_best(search));
        keep_if_best(search);
    }
}

/* Whether the job would fit if the budgets allowed every option. */
static bool could_fit(struct search *search)
{
    set_all(search, true);

    const bool fitted = fits(search);

    set_all(search, false);
    return fitted;
}

static enum snug_verdict find_best(struct search *search)
{
    const struct snug_preemption *const preemption = search->preemption;

    if (!could_fit(search))
        return SNUG_VICTIMS_TOO_FEW;
    run_passes(search);
    if (search->has_best && preemption->confirm &&
        !preemption->confirm(preemption->context, search->best)) {
        /* The job needs something that the search does not count. Ask about each step. */
        search->confirms = true;
        if (!could_fit(search))
            return SNUG_VICTIMS_TOO_FEW;
        run_passes(search);
    }
    return search->has_best ? SNUG_VICTIMS_CHOSEN : search->obstacle;
}

static void list_options(struct search *search)
{
    const struct snug_preemption *const preemption = search->preemption;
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
            search->options[search->count++] = option;
    }
    qsort(search->options, search->count, sizeof(*search->options), cheapest_first);
    for (uint32_t i = search->count; i-- > 0;) {
        level += i + 1 < search->count && search->options[i].rank != search->options[i + 1].rank;
        search->options[i].level = level;
    }
    search->cost_length = level + 3;
}

enum snug_verdict search_for_victims(const struct snug_preemption *preemption, bool *chosen)
{
    const size_t most = (size_t)preemption->candidate_count + 3;
    struct search search = {
        .preemption = preemption,
        .options = calloc(most, sizeof(*search.options)),
        .trail = calloc(most, sizeof(*search.trail)),
        .cost = calloc(most, sizeof(*search.cost)),
        .best_cost = calloc(most, sizeof(*search.best_cost)),
        .best = chosen,
        .obstacle = SNUG_VICTIMS_TOO_FEW,
    };
    enum snug_verdict verdict = SNUG_VICTIMS_OUT_OF_MEMORY;

    if (search_state_open(&search.state, preemption) && search.options && search.trail &&
        search.cost && search.best_cost) {
        list_options(&search);
        verdict = find_best(&search);
    }
    if (verdict != SNUG_VICTIMS_CHOSEN)
        memset(chosen, 0, preemption->candidate_count);
    search_state_release(&search.state);
    free(search.options);
    free(search.trail);
    free(search.cost);
    free(search.best_cost);
    return verdict;
}
