/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the search for victims is told, and its verdict. */
#ifndef SNUG_VICTIMS_PREEMPTION_H
#define SNUG_VICTIMS_PREEMPTION_H

#include "common/place/request.h"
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
    /* Optional beside it: those that Slurm would displace among the `allowed`, if any will do. */
    bool (*ask_slurm)(void *context, const bool *allowed, bool *named);
    /* With the latter: whether it is on a node that the job got in the last answer of either. */
    bool (*is_on_its_nodes)(void *context, uint32_t candidate);
    bool is_final; /* the victims will be displaced, so they must be no worse than Slurm's */
    void *context;
};

enum snug_verdict {
    SNUG_VICTIMS_CHOSEN, /* perhaps none, if the job fits as things are */
    SNUG_VICTIMS_TOO_FEW,
    SNUG_VICTIMS_OVER_MEMORY_BUDGET,
    SNUG_VICTIMS_OVER_MAX_SUSPENDED,
    SNUG_VICTIMS_OVER_COLLATERAL,
};

#endif
