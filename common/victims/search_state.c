/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/victims/search_state.h"

#include <stdlib.h>

#include "common/array.h"
#include "common/minmax.h"
#include "common/value.h"

/* A candidate on a node where it has a cap of its own. */
struct capped_alloc {
    const struct capped_alloc *next;
    uint32_t candidate;
    uint32_t cap;
};

struct node_usage {
    struct snug_supply supply;
    const struct capped_alloc *capped_allocs;
    uint32_t jobs;
    uint32_t suspensions;
    uint64_t suspended_memory;
    uint32_t room;
};

static uint32_t room_at(const struct search_state *state, uint32_t node)
{
    const struct node_usage *const usage = &state->usage[node];
    uint32_t cap = state->preemption->nodes[node].cap;

    for (const struct capped_alloc *capped = usage->capped_allocs; capped; capped = capped->next) {
        if (!state->taken[capped->candidate])
            cap = snug_min(cap, capped->cap);
    }
    if (!state->preemption->nodes[node].is_usable || usage->jobs >= cap)
        return 0;
    return snug_min(snug_room(&state->preemption->demand, &usage->supply), state->tally.most_room);
}

/* Adds a node to the totals with a `sign` of 1, and takes it out with -1. */
static void add_to_totals(struct search_state *state, uint32_t node, int sign)
{
    const struct node_usage *const usage = &state->usage[node];

    snug_tally_add(&state->tally, usage->room, usage->supply.gres, sign);
    if (usage->room < state->preemption->nodes[node].least_room)
        state->nodes_short_of_room += (uint32_t)sign;
}

static void list_capped_allocs(struct search_state *state)
{
    struct capped_alloc *next = state->capped_allocs;

    for (uint32_t i = 0; i < state->preemption->candidate_count; i++) {
        const struct snug_candidate *const candidate = &state->preemption->candidates[i];

        for (uint32_t j = 0; j < candidate->alloc_count; j++) {
            const struct snug_candidate_alloc *const alloc = &candidate->allocs[j];
            struct node_usage *const usage = &state->usage[alloc->node];

            if (alloc->cap != SNUG_UNLIMITED && !alloc->has_yielded) {
                *next = (struct capped_alloc){usage->capped_allocs, i, alloc->cap};
                usage->capped_allocs = next++;
            }
        }
    }
}

struct search_state search_state_open(const struct snug_preemption *preemption)
{
    size_t allocs = 0;
    uint32_t most_room = 0;

    for (uint32_t i = 0; i < preemption->candidate_count; i++)
        allocs += preemption->candidates[i].alloc_count;
    for (uint32_t i = 0; i < preemption->node_count; i++) {
        const struct snug_supply *const supply = &preemption->nodes[i].supply;

        most_room = snug_max(most_room, supply->all_cores * supply->threads);
    }
    most_room = snug_min(most_room, preemption->request.tasks);

    struct search_state state = {
        .preemption = preemption,
        .taken = snug_allocate(preemption->candidate_count, sizeof(*state.taken)),
        .usage = snug_allocate(preemption->node_count, sizeof(*state.usage)),
        .capped_allocs = snug_allocate(allocs, sizeof(*state.capped_allocs)),
        .tally = {.nodes_with_room = snug_allocate((size_t)most_room + 1, sizeof(uint32_t)),
                  .most_room = most_room},
    };

    list_capped_allocs(&state);
    for (uint32_t node = 0; node < preemption->node_count; node++) {
        state.usage[node].supply = preemption->nodes[node].supply;
        state.usage[node].jobs = preemption->nodes[node].jobs;
        state.usage[node].room = room_at(&state, node);
        add_to_totals(&state, node, 1);
    }
    return state;
}

void search_state_release(struct search_state *state)
{
    free(state->taken);
    free(state->usage);
    free(state->capped_allocs);
    free(state->tally.nodes_with_room);
}

enum snug_verdict search_state_allows(const struct search_state *state, uint32_t candidate)
{
    const struct snug_candidate *const job = &state->preemption->candidates[candidate];

    if (state->cores_stopped + job->cores_stopped > state->preemption->most_cores_stopped)
        return SNUG_VICTIMS_OVER_COLLATERAL;
    for (uint32_t i = 0; job->is_suspended_in_place && i < job->alloc_count; i++) {
        const struct snug_candidate_alloc *const alloc = &job->allocs[i];
        const struct snug_victim_node *const node = &state->preemption->nodes[alloc->node];
        const struct node_usage *const usage = &state->usage[alloc->node];

        if (usage->suspensions >= node->suspensions_left)
            return SNUG_VICTIMS_OVER_MAX_SUSPENDED;
        if (alloc->memory > snug_left(node->memory_budget, usage->suspended_memory))
            return SNUG_VICTIMS_OVER_MEMORY_BUDGET;
    }
    return SNUG_VICTIMS_CHOSEN;
}

void search_state_set(struct search_state *state, uint32_t candidate, bool taken)
{
    const struct snug_candidate *const job = &state->preemption->candidates[candidate];
    const int sign = taken ? 1 : -1;

    if (state->taken[candidate] == taken)
        return;
    state->taken[candidate] = taken;
    state->cores_stopped += (uint64_t)sign * job->cores_stopped;
    state->effort += job->alloc_count;
    for (uint32_t i = 0; i < job->alloc_count; i++) {
        const struct snug_candidate_alloc *const alloc = &job->allocs[i];
        struct node_usage *const usage = &state->usage[alloc->node];

        add_to_totals(state, alloc->node, -1);
        usage->jobs -= (uint32_t)sign * !alloc->has_yielded;
        usage->supply.cores += (uint32_t)sign * alloc->cores_freed;
        usage->supply.gres += (uint64_t)sign * alloc->gres_freed;
        if (usage->supply.memory != SNUG_MEMORY_NOT_SCHEDULED)
            usage->supply.memory += (uint64_t)sign * alloc->memory_freed;
        if (job->is_suspended_in_place) {
            usage->suspensions += (uint32_t)sign;
            usage->suspended_memory += (uint64_t)sign * alloc->memory;
        }
        usage->room = room_at(state, alloc->node);
        add_to_totals(state, alloc->node, 1);
    }
}

uint32_t search_state_room(const struct search_state *state, uint32_t node)
{
    return state->usage[node].room;
}

bool search_state_fits(const struct search_state *state)
{
    return !state->nodes_short_of_room &&
           snug_tally_suffices(&state->tally, &state->preemption->request,
                               state->preemption->demand.gres_per_job);
}
