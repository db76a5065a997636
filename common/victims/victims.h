/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Chooses the jobs to displace so that another can start. Lowest rank first: it loses as little
 * core time as it can of the highest rank, then of the next. Then come the least memory and the
 * fewest jobs. No victim is unnecessary. Among up to SNUG_EXACT_CANDIDATES that matter, the choice
 * is the best there is; among more it is the best of a bounded search. Of two equal choices it
 * prefers the one that gives the preemptor its layout.
 */
#ifndef SNUG_VICTIMS_H
#define SNUG_VICTIMS_H

#include "common/layout/layout.h"
#include "common/room.h"

#define SNUG_EXACT_CANDIDATES 16

/* A node that the preemptor may use, or on which a candidate runs. */
struct snug_victim_node {
    struct snug_supply supply;
    bool is_usable;
    uint32_t least_room;       /* tasks that must fit here; 1 for a node that the job names */
    uint32_t jobs;             /* that count against a cap, the candidates among them */
    uint32_t cap;              /* the tightest of the preemptor's and the non-candidates' */
    uint64_t memory_budget;    /* what further suspended jobs may hold */
    uint32_t suspensions_left; /* how many more jobs may be suspended */
};

/* What a candidate has on one node, and what displacing it gives the preemptor. */
struct snug_candidate_alloc {
    uint32_t node;
    uint32_t cap;
    bool has_yielded; /* it is not among the node's jobs, being suspended already */
    uint32_t cores;
    uint64_t memory;
    uint32_t cores_freed;
    uint64_t memory_freed;
    uint64_t gres_freed;
};

struct snug_candidate {
    const struct snug_candidate_alloc *allocs;
    uint64_t cores_stopped; /* that count against `most_cores_stopped` */
    uint32_t alloc_count;
    uint32_t rank;
    uint32_t seconds_lost;      /* by each of its cores; 0 counts as 1 */
    bool is_suspended_in_place; /* else it is requeued or cancelled, and no budget applies */
};

struct snug_preemption {
    struct snug_demand demand;
    struct snug_request request;
    const struct snug_victim_node *nodes;
    uint32_t node_count;
    const struct snug_candidate *candidates; /* among equals the first is taken */
    uint32_t candidate_count;
    uint64_t most_cores_stopped;
    /* Optional and costly: whether the job really starts without the candidates marked. */
    bool (*confirm)(void *context, const bool *displaced);
    void *context;
};

enum snug_verdict {
    SNUG_VICTIMS_CHOSEN, /* perhaps none, if the job fits as things are */
    SNUG_VICTIMS_TOO_FEW,
    SNUG_VICTIMS_OVER_MEMORY_BUDGET,
    SNUG_VICTIMS_OVER_MAX_SUSPENDED,
    SNUG_VICTIMS_OVER_COLLATERAL,
    SNUG_VICTIMS_OUT_OF_MEMORY,
};

/* Fills `chosen`, which has a place for each candidate. All are false unless victims are chosen. */
enum snug_verdict snug_choose_victims(const struct snug_preemption *preemption, bool *chosen);

#endif
