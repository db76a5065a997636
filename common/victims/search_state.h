/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeps count of the preemptor's room while the search takes candidates and gives them back. */
#ifndef SNUG_SEARCH_STATE_H
#define SNUG_SEARCH_STATE_H

#include "common/place/tally.h"
#include "common/victims/preemption.h"

struct search_state {
    const struct snug_preemption *preemption;
    bool *taken;
    struct node_usage *usage;           /* one for each node */
    struct capped_alloc *capped_allocs; /* one for each alloc */
    struct snug_tally tally;
    uint32_t nodes_short_of_room;
    uint64_t cores_stopped;
    uint64_t effort; /* allocs looked at so far */
};

struct search_state search_state_open(const struct snug_preemption *preemption);
void search_state_release(struct search_state *state);

/* SNUG_VICTIMS_CHOSEN if the budgets allow taking the candidate too; else the one that does not. */
enum snug_verdict search_state_allows(const struct search_state *state, uint32_t candidate);

void search_state_set(struct search_state *state, uint32_t candidate, bool taken);
uint32_t search_state_room(const struct search_state *state, uint32_t node);
bool search_state_fits(const struct search_state *state);

#endif
