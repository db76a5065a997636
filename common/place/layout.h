/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The planner: chooses a job's nodes and the tasks on each. Its stages narrow the choice by one
 * term of the cost after another. Under Layout=auto a job takes as few empty nodes as its count
 * allows.
 */
#ifndef SNUG_LAYOUT_H
#define SNUG_LAYOUT_H

#include "common/arena.h"
#include "common/place/cost.h"
#include "common/place/request.h"

struct snug_layout {
    struct snug_share *shares; /* the largest first */
    uint32_t count;            /* 0 if the job does not fit */
    uint32_t fewest;           /* the count without the site's ordering */
    uint32_t gres_per_node;    /* if the job's GRES can be dealt evenly; else 0 */
    const char *reason;        /* what settled the number of nodes */
    struct snug_cost cost;
};

/* `tree` may be NULL. */
struct snug_layout snug_layout_plan(const struct snug_request *request,
                                    const struct snug_node *nodes, size_t node_count,
                                    const struct snug_tree *tree, struct snug_arena *arena);

/*
 * Splits the tasks again, in step with the job's GPUs, if that is worth it. `nodes` goes with the
 * shares, and its `free_gres` are the GPUs that the job has there.
 */
bool snug_layout_follow_gpus(struct snug_layout *layout, const struct snug_node *nodes);

/* Orders the shares as a plan has them. For layouts that the caller has filled in. */
void snug_layout_sort(struct snug_layout *layout);

#endif
