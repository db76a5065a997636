/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Chooses a job's nodes and the tasks on each. The site's ordering comes first: node weight, then
 * the number of switches, then staying off avoided nodes. Then come the fewest nodes, the most even
 * split and the tightest fit, by GPUs, CPUs and memory. Under Layout=auto a wide job takes a few
 * more nodes if that leaves empty ones whole.
 */
#ifndef SNUG_LAYOUT_H
#define SNUG_LAYOUT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/options.h"

#define SNUG_NO_SWITCH UINT32_MAX
#define SNUG_MOST_ROOM UINT16_MAX /* Slurm counts a node's CPUs in 16 bits */

struct snug_node {
    uint32_t id;        /* the caller's; among equals the lowest is taken */
    uint32_t room;      /* tasks that it can take now; 0 leaves it out */
    uint32_t free_cpus; /* the fewer, the tighter the fit */
    uint32_t leaf;      /* its switch in the snug_tree, if there is a tree */
    uint64_t weight;
    uint32_t free_gres;   /* of the kind that the job asks for */
    uint32_t free_memory; /* breaks ties of free CPUs; 0 where it should not */
    uint16_t free_gpus;   /* of any type. They count before the CPUs */
    bool is_empty;
    bool is_free_sooner; /* than the start that is planned, and so better left to other jobs */
    bool is_avoided;     /* it has GPUs that the job does not want, or the job may be displaced */
    uint16_t cpus_per_core; /* that the job may use; 0 counts as 1 */
};

/* A forest of switches. A job must fit under one root. */
struct snug_tree {
    uint32_t count;
    const uint32_t *parents; /* SNUG_NO_SWITCH for a root */
};

struct snug_request {
    uint32_t tasks;
    uint32_t min_nodes;     /* 0 for any */
    uint32_t max_nodes;     /* 0 for any */
    enum snug_style style;  /* auto is what that style does under load */
    uint32_t cpus_per_task; /* 0 counts as 1 */
    bool pays_by_node;      /* each further node adds memory or GRES to its bill */
    const char *avoidance;  /* the reason for keeping off avoided nodes; NULL for their GPUs */
};

struct snug_share {
    uint32_t id;
    uint32_t tasks;
    bool is_held_back; /* cons_tres's round-robin would put more tasks here */
};

struct snug_layout {
    struct snug_share *shares; /* the largest first */
    uint32_t count;
    uint32_t fewest;        /* the count without the site's ordering */
    uint32_t gres_per_node; /* if the job's GRES can be dealt evenly; else 0 */
    const char *reason;     /* what settled the number of nodes */
};

enum snug_outcome { SNUG_FITS, SNUG_DOES_NOT_FIT, SNUG_OUT_OF_MEMORY };

/* `tree` may be NULL. `*layout` is empty unless the job fits; release it in any case. */
enum snug_outcome snug_layout_plan(const struct snug_request *request,
                                   const struct snug_node *nodes, size_t node_count,
                                   const struct snug_tree *tree, struct snug_layout *layout);

void snug_layout_release(struct snug_layout *layout);

/*
 * Splits the tasks again, in step with the job's GPUs, if that is worth it. `nodes` goes with the
 * shares, and its `free_gres` are the GPUs that the job has there.
 */
bool snug_layout_follow_gpus(struct snug_layout *layout, const struct snug_node *nodes);

/* Orders the shares as a plan has them. For layouts that the caller has filled in. */
void snug_layout_sort(struct snug_layout *layout);

/* The most nodes that MaxSpread, in thousandths, allows a job that needs `fewest` when idle. */
uint32_t snug_spread_limit(uint32_t max_spread, uint32_t fewest);

#endif
