/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the jobs on each node add up to. The cluster has one such count, and a timeline a copy. */
#ifndef SNUG_USAGE_H
#define SNUG_USAGE_H

#include "common/cluster/job.h"

struct snug_node_usage {
    uint32_t core_count;            /* the node's */
    uint32_t busy_cores;            /* of running jobs; a shared core counts for each */
    uint32_t busy_gpus;             /* that jobs have whole */
    uint32_t jobs_needing_gpu_maps; /* that share GPUs, or lend one */
    uint32_t running_jobs;
    uint32_t completing_jobs;
    uint32_t jobs_needing_core_maps; /* not running, or sharing cores */
    uint64_t allocated_memory;
};

struct snug_usage {
    struct snug_node_usage *nodes;
    snug_bits *nodes_not_full;
    uint16_t *busy_cores_by_node; /* or UINT16_MAX where the counts do not tell all */
    uint64_t busy_cores;
    uint32_t sharing_jobs;
    uint32_t jobs_needing_gpu_maps; /* summed over the nodes */
};

/* Adds allocs of one job to the counts with a `sign` of 1, and takes them out with -1. */
void snug_usage_count(struct snug_usage *usage, const struct snug_alloc *allocs, uint32_t count,
                      int sign);

struct snug_usage *snug_usage_clone(struct snug_arena *arena, const struct snug_usage *usage,
                                    uint32_t node_count);

#endif
