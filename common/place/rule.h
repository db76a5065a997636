/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A rule is one concern that may keep a job from room that Slurm would give it. It fills in the
 * members that it needs. Starts, estimates, the choice of victims, replay and `snug why` then heed
 * it.
 */
#ifndef SNUG_RULE_H
#define SNUG_RULE_H

#include "common/place/wait.h"
#include "common/place/what_if.h"

struct snug_query;

enum { SNUG_MOST_RULES = 32 };

/* What of another job's alloc is in the job's way. */
struct snug_use {
    bool cores;
    bool memory;
    bool gres;
    bool counts_toward_cap;
};

struct snug_node_limit {
    uint32_t nodes; /* 0 for none */
    time_t ends;
};

struct snug_change {
    time_t at;
    const struct snug_job *job; /* a suspended one that ends then; NULL if any node may change */
};

struct snug_changes {
    struct snug_change *items;
    size_t count;
};

struct snug_rule {
    const char *name;   /* in the log */
    const char *reason; /* for a job that would fit without the rule */
    size_t state_size;  /* of zeroed memory for each decision; see snug_rule_state() */
    /* It keeps room for GPUs, so a job may not have more nodes than GPUs, as Slurm 22.05 allows. */
    bool needs_gpu_on_each_node;

    /* Required: whether it holds for the job at all. It is in force during this call. */
    bool (*binds)(const struct snug_query *query);

    /* Whether the job may not join the node. */
    bool (*closes)(const struct snug_query *query, struct snug_what_if what_if, uint32_t node);
    /*
     * Lowers what the job may have there. Like nodes are counted together, so it may go only by
     * `supply` and the node's limits.
     */
    void (*limit_room)(const struct snug_query *query, uint32_t node, struct snug_supply *supply);
    struct snug_node_limit (*max_nodes)(const struct snug_query *query,
                                        struct snug_what_if what_if);
    /* Changes what a suspended job or a victim keeps from the job. */
    void (*keep)(const struct snug_query *query, struct snug_what_if what_if,
                 const struct snug_alloc *alloc, struct snug_use *use);
    /* Appends the moments at which it allows more, other than the ends of running jobs. */
    void (*list_changes)(const struct snug_query *query, struct snug_changes *changes);
    /* Whether no other job can delay this later start, so that backfill need keep no node for it.
     */
    bool (*needs_no_reservation)(const struct snug_query *query, time_t start,
                                 const snug_bits *nodes);
    /* In place of `reason`. */
    struct snug_wait (*explain)(const struct snug_query *query, struct snug_what_if what_if);
};

#endif
