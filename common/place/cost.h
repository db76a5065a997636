/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The one ordering of layouts: the site's first, then the fewest nodes, evenness and tightest fit.
 */
#ifndef SNUG_COST_H
#define SNUG_COST_H

#include "common/cluster/power.h"
#include "common/cluster/topology.h"

/* A node as the planner sees it. */
struct snug_node {
    uint32_t id;        /* the caller's; among equals the lowest is taken */
    uint32_t room;      /* tasks that it can take now; 0 leaves it out */
    uint32_t free_cpus; /* the fewer, the tighter the fit */
    uint32_t leaf;      /* its switch in the snug_tree, if there is a tree */
    uint64_t weight;
    uint32_t free_gres;         /* of the kind that the job asks for */
    uint32_t free_memory;       /* 0 where it is not to count */
    uint32_t seconds_kept_up;   /* by the job, beyond the ends of those that run there */
    uint16_t free_gpus;         /* of the job's type, if it names one */
    uint16_t free_gpu_pairs;    /* that share a socket */
    uint16_t cores_free_sooner; /* than the start that is planned, for other jobs to use */
    uint8_t power;              /* an enum snug_power */
    bool is_empty;              /* and worth keeping so */
    bool is_avoided; /* it has GPUs that the job does not want, or the job may be displaced */
    uint16_t cpus_per_core; /* that the job may use; 0 counts as 1 */
};

struct snug_share {
    uint32_t id;
    uint32_t tasks;
    bool is_exact; /* cons_tres must be kept from dealing the node more tasks */
};

/* The most important first. Less is better in each. */
enum snug_cost_term {
    SNUG_COST_HEAVIEST_BOOT, /* 0 if no node is booted */
    SNUG_COST_HEAVIEST_WEIGHT,
    SNUG_COST_LIGHTER_NODES_UNUSED,
    SNUG_COST_SWITCHES,
    SNUG_COST_TASKS_ON_AVOIDED_NODES,
    SNUG_COST_BOOTED_CPUS,
    SNUG_COST_NODES,
    /* A job's locality and the GPUs that it would strand rank here; see sched/prefer.c. */
    SNUG_COST_UNEVENNESS,
    /* The rest are sums over the nodes, and say how tight the fit is. */
    SNUG_COST_CORES_FREE_SOONER,
    SNUG_COST_POWER,
    SNUG_COST_FREE_GPUS,
    SNUG_COST_FREE_GPU_PAIRS,
    SNUG_COST_FREE_CPUS,
    SNUG_COST_SECONDS_KEPT_UP,
    SNUG_COST_FREE_MEMORY,
    SNUG_COST_EMPTY_NODES,
    SNUG_COST_TERMS,
    SNUG_FIRST_COST_OF_FIT = SNUG_COST_CORES_FREE_SOONER,
};

struct snug_cost {
    uint64_t terms[SNUG_COST_TERMS];
};

/* The shares' ids are indexes into `nodes`. `tree` may be NULL. */
struct snug_cost snug_cost_of(const struct snug_node *nodes, const struct snug_share *shares,
                              uint32_t count, const struct snug_tree *tree, bool wants_even);

/* Negative if `a` is better, by the terms before `end`. */
int snug_cost_compare(const struct snug_cost *a, const struct snug_cost *b,
                      enum snug_cost_term end);

/* What taking the node adds to a term from SNUG_FIRST_COST_OF_FIT on. */
static inline uint64_t snug_cost_of_node(const struct snug_node *node, enum snug_cost_term term)
{
    switch (term) {
    case SNUG_COST_CORES_FREE_SOONER:
        return node->cores_free_sooner;
    case SNUG_COST_POWER:
        return node->power;
    case SNUG_COST_FREE_GPUS:
        return node->free_gpus;
    case SNUG_COST_FREE_GPU_PAIRS:
        return node->free_gpu_pairs;
    case SNUG_COST_FREE_CPUS:
        return node->free_cpus;
    case SNUG_COST_SECONDS_KEPT_UP:
        return node->seconds_kept_up;
    case SNUG_COST_FREE_MEMORY:
        return node->free_memory;
    default:
        return node->is_empty;
    }
}

/* Negative if `a` is the tighter fit. */
static inline int snug_compare_fit(const struct snug_node *a, const struct snug_node *b)
{
#pragma GCC unroll 16
    for (enum snug_cost_term term = SNUG_FIRST_COST_OF_FIT; term < SNUG_COST_TERMS; term++) {
        if (snug_cost_of_node(a, term) != snug_cost_of_node(b, term))
            return snug_cost_of_node(a, term) < snug_cost_of_node(b, term) ? -1 : 1;
    }
    return 0;
}

#endif
