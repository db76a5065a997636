/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the stages of the planner share. The usable nodes are ranked once, most room first. Every
 * list keeps that order of room, so the first N of any list are the N with the most.
 */
#ifndef SNUG_PLANNER_H
#define SNUG_PLANNER_H

#include "common/arena.h"
#include "common/place/cost.h"
#include "common/place/request.h"

struct rank_list {
    uint32_t *ranks;
    uint32_t count;
};

/* Each stage narrows the pool, and may settle some nodes: those are in the layout in any case. */
struct choice {
    struct rank_list settled; /* in no order */
    uint64_t settled_room;
    struct rank_list pool;
};

struct planner {
    struct snug_request request; /* with 1 <= min_nodes <= max_nodes <= tasks */
    struct snug_node *nodes;     /* by rank */
    uint32_t node_count;
    uint32_t *scratch[2];     /* node_count each; no function keeps them across a call to another */
    struct snug_arena *arena; /* cleared when the plan is made */
};

/* Empty, with a place for every node. */
static inline struct rank_list planner_list(const struct planner *planner)
{
    return (struct rank_list){
        snug_arena_reserve(planner->arena, planner->node_count, sizeof(uint32_t)), 0};
}

static inline bool planner_packs(const struct planner *planner)
{
    return planner->request.style == SNUG_STYLE_PACK || planner->request.style == SNUG_STYLE_AUTO;
}

/* The fewest nodes of `pool` that complete the settled ones, or 0 if none do. */
uint32_t planner_nodes_needed(const struct planner *planner, const struct choice *choice,
                              struct rank_list pool);

/* Keeps the job off the pool's avoided nodes as far as it can. The pool must suffice. */
void planner_avoid_nodes(const struct planner *planner, struct choice *choice);

/*
 * If the pool is powered down, narrows it to the nodes with the fewest CPUs that will do, and
 * returns true. Settled nodes that only needed no boot then go back to it, as the job may now do
 * without them.
 */
bool planner_boot_fewest_cpus(const struct planner *planner, struct choice *choice);

/* Drops the empty nodes that the job can do without. The pool must suffice. */
void planner_spare_empty_nodes(const struct planner *planner, struct choice *choice);

/* Narrows the pool to the lightest nodes that will do. The pool must suffice. */
void planner_prefer_light(const struct planner *planner, struct choice *choice);

/* Narrows the pool to the fewest switches. False if no root has enough of it. */
bool planner_join_switches(const struct planner *planner, const struct snug_tree *tree,
                           struct choice *choice);

/* Picks from the pool and splits the tasks. The shares' ids are ranks. Returns their number. */
uint32_t planner_split(const struct planner *planner, const struct choice *choice,
                       struct snug_share *shares);

/*
 * Moves single tasks between the shares, whose ids are ranks, so that they leave fewer hardware
 * threads unused. Returns whether cons_tres would distribute the tasks differently.
 */
bool planner_fill_cores(const struct planner *planner, struct snug_share *shares, uint32_t count);

#endif
