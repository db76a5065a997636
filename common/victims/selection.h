/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The candidates that a search has taken, what they cost, and the best set so far. */
#ifndef SNUG_VICTIMS_SELECTION_H
#define SNUG_VICTIMS_SELECTION_H

#include "common/victims/search_state.h"

/* A candidate that could help. */
struct option {
    uint32_t candidate;
    uint32_t rank;
    uint32_t level; /* its place in a cost; the highest rank has level 0 */
    uint64_t cores;
    uint64_t loss; /* in core seconds */
    uint64_t memory;
    uint32_t node_order; /* that of the cheapest node to clear among its own */
};

struct selection {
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
    bool confirms; /* each fit, since the job needs something that is not counted here */
    uint32_t confirmations;
    enum snug_verdict obstacle;
};

/* The options are the cheapest first, and none is taken. `best` has a place for each candidate. */
struct selection selection_open(const struct snug_preemption *preemption, bool *best);
void selection_close(struct selection *selection);

enum option_order {
    CHEAPEST_FIRST,
    LEANEST_FIRST, /* by memory for each core */
    NODE_BY_NODE,  /* the cheapest to clear first */
};

/* Nothing is taken afterwards. */
void selection_sort(struct selection *selection, enum option_order order);

static inline bool selection_has(const struct selection *selection, uint32_t option)
{
    return selection->state.taken[selection->options[option].candidate];
}

void selection_set(struct selection *selection, uint32_t option, bool taken);
void selection_set_all(struct selection *selection, bool taken);
void selection_set_trail(struct selection *selection, uint32_t from, uint32_t to, bool taken);

/* Takes the options whose candidates are marked and no others. Returns the length of that trail. */
uint32_t selection_take_marked(struct selection *selection, const bool *marked);

/* Otherwise the limit that forbids it becomes the obstacle. */
bool selection_take_within_limits(struct selection *selection, uint32_t option);

/* False too once the confirmations are used up. */
bool selection_fits(struct selection *selection);

/* Gives back, the last first, each option in that part of the trail that the job can do without. */
void selection_prune(struct selection *selection, uint32_t from, uint32_t to);

bool selection_beats_best(const struct selection *selection);
bool selection_keep_if_best(struct selection *selection);

#endif
