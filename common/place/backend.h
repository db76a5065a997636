/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the core asks of cons_tres and slurmctld, or of replay's model of them. */
#ifndef SNUG_BACKEND_H
#define SNUG_BACKEND_H

#include "common/place/bill.h"
#include "common/place/what_if.h"

struct snug_query;
struct snug_survey;

/* What a job gets on one node. */
struct snug_node_grant {
    uint32_t cpus;
    uint64_t memory;
    uint64_t gres;          /* of its first kind */
    snug_bits *cores;       /* NULL on every node, unless snug_may_improve_cores() on one */
    bool cores_follow_gres; /* of a kind that snug does not model, so they must stay */
};

/* What the backend is offered for the job. Whatever is 0 or NULL is left to it. */
struct snug_offer {
    const snug_bits *nodes;           /* required */
    const struct snug_survey *survey; /* of those nodes, if one has been made */
    const struct snug_layout *plan;   /* that has just those nodes */
    uint32_t node_count;
    uint64_t gres_per_node; /* of a total that the job gives for its first kind */
    bool deals_evenly;
    bool limits_exact_shares;                 /* of the plan, to the cores that they need */
    const struct snug_node_grant *only_cores; /* for each of the nodes, in their order */
    const uint32_t *only_gpu;                 /* likewise, for a job's shards or MPS */
    bool is_for_later;                        /* else the job is to start now or not at all */
    bool lets_slurm_preempt;                  /* by its own plugin's rules */
};

struct snug_grant {
    /* What was asked. */
    const struct snug_query *query;
    struct snug_what_if what_if;
    struct snug_offer offer;

    time_t start;
    const snug_bits *nodes;
    uint32_t node_count;
    struct snug_bill bill;
    bool preempts;             /* Slurm has named victims, and the job starts once they are gone */
    struct snug_layout layout; /* of a real start; else it may be empty */
    const struct snug_node_grant *on_nodes; /* NULL, or with the shares, which are then in order */
};

struct snug_backend {
    /* NULL for a refusal. Under an idle `what_if`, it answers as if no job were running. */
    const struct snug_grant *(*confirm)(const struct snug_query *query, struct snug_what_if what_if,
                                        const struct snug_offer *offer);
    /* Every working node that the job may run on, busy or not. */
    void (*eligible_nodes)(const struct snug_query *query, snug_bits *nodes);

    /* The others may be NULL. */

    /* Calls snug_add_candidate() for each. By default, all that the QOS and the guards allow. */
    void (*list_candidates)(const struct snug_query *query, struct snug_victims *candidates);
    time_t (*exempt_until)(const struct snug_query *query, const struct snug_job *job);
    /*
     * Narrows `candidates`, in their order, to Slurm's own victims, and returns the nodes that the
     * job would get. NULL if they will not do.
     */
    const snug_bits *(*name_victims)(const struct snug_query *query, struct snug_what_if what_if,
                                     const snug_bits *nodes, struct snug_victims *candidates);
    /* When a reservation begins on the job's nodes or its own ends, or SNUG_NEVER. */
    time_t (*must_end_by)(const struct snug_query *query, const struct snug_job *job);
    uint64_t (*weight)(const struct snug_query *query, uint32_t node);
    /* Clears the cores that the job may not have although no job has them. */
    void (*deny_cores)(const struct snug_query *query, uint32_t node, snug_bits *cores);
    /* Of one of the kinds that the job asks for. */
    uint64_t (*node_gres)(const struct snug_query *query, uint32_t kind, uint32_t node,
                          bool only_free);
    uint64_t (*alloc_gres)(const struct snug_query *query, uint32_t kind,
                           const struct snug_alloc *alloc);
    /* Those of the job's type whose cores are known, in Slurm's order. Returns their number. */
    uint32_t (*list_gpus)(const struct snug_query *query, uint32_t node,
                          struct snug_gpu gpus[SNUG_MOST_GPUS]);
    /* These two are required where GPUs are shared, and the first where they are lent. It has a bit
     * for each GPU of the kind.
     */
    uint64_t (*gpus_of_kind)(const struct snug_query *query, uint32_t kind, uint32_t node);
    /* All of the node's, for the job's first kind. Returns their number. */
    uint32_t (*list_sharable_gpus)(const struct snug_query *query, uint32_t node,
                                   struct snug_sharable_gpu gpus[SNUG_MOST_GPUS]);
};

#endif
