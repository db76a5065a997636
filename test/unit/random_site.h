/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A random cluster, snug.conf and stream of jobs. The rules are kept as numbers too, so that the
 * checks need not ask the code under test what they mean.
 */
#ifndef SNUG_TEST_RANDOM_SITE_H
#define SNUG_TEST_RANDOM_SITE_H

#include "tools/snug/replay/scenario.h"

enum { MOST_SITE_NODES = 6, MOST_SITE_CORES = 12, SITE_JOBS = 120, LONGEST_LIMIT = 100 };

/* As the trace numbers them. Each preempts those before it, if any does. */
enum { QOS_LOW = 1, QOS_MID, QOS_HIGH, QOS_END };
enum { PARTITION_ALL = 1, PARTITION_SOME, PARTITION_END };

enum stream {
    MIXED_JOBS,
    SMALL_JOBS,  /* that never let the cluster drain, with a few wide ones among them */
    URGENT_JOBS, /* one after the other, upon a few long jobs of lower QOS */
    STREAMS,
};

/* In both, SNUG_UNLIMITED stands for no limit. */
struct node_rules {
    uint32_t gpus;
    uint32_t cap; /* of its own line */
    uint32_t cores_per_gpu;
    uint32_t suspend_memory;
    uint32_t max_suspended;
    uint32_t least_preemptor; /* the lowest QOS that may preempt here */
    bool lends_memory;
};

struct qos_rules {
    uint32_t max_spread_percent;
    uint32_t spread_after;
    uint32_t patience_seconds;
    uint32_t patience_percent;
    uint32_t collateral_percent;
    uint32_t collateral_cores;
    uint32_t min_run_time;
    uint32_t max_suspensions;
    uint32_t max_suspend_time;
    bool requeues;
};

struct random_site {
    uint64_t random;
    struct node_rules on_node[MOST_SITE_NODES];
    struct qos_rules of_qos[QOS_END];
    uint32_t cluster_cap;
    uint32_t partition_cap; /* of PARTITION_SOME's line */
    bool fills_nodes;
    char snug_conf[2048];

    struct site_node nodes[MOST_SITE_NODES];
    bool has_node[PARTITION_END][MOST_SITE_NODES];
    struct site_partition partitions[PARTITION_END - 1];
    struct slurm_conf cluster;
    struct snug_trace_job jobs[SITE_JOBS];
    struct snug_trace trace;
    struct scenario scenario;
};

struct random_site *random_site_create(uint32_t seed);
void random_site_free(struct random_site *site);

/* The cap of a job of that partition on that node. */
uint32_t cap_in(const struct random_site *site, uint32_t partition, uint32_t node);

#endif
