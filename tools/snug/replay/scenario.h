/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a replay simulates, which is the same for every policy: a cluster, its QOS and the jobs. */
#ifndef SNUG_SCENARIO_H
#define SNUG_SCENARIO_H

#include "common/cluster/bits.h"
#include "common/conf/conf.h"
#include "tools/snug/site/slurm_conf.h"
#include "tools/snug/trace/trace.h"

struct node_size {
    uint32_t cores;
    uint64_t memory;
    uint32_t gpus;
    uint32_t count;
};

/* The nodes of a partition. */
struct pool {
    snug_bits *nodes;
    struct node_size *sizes; /* the commonest first */
    uint32_t size_count;
    bool is_exclusive;
};

struct qos {
    uint32_t priority;
    uint32_t rank;        /* its place in the queue's order, from the last */
    const char *preempts; /* names, or NULL */
};

/* What the jobs of one partition and QOS have in common. */
struct job_kind {
    const struct pool *pool;
    const char *partition; /* "" if the trace and slurm.conf name none */
    uint16_t qos;
    struct snug_settings settings;
};

struct scenario_job {
    const struct snug_trace_job *record;
    const struct job_kind *kind;
    uint32_t tasks;
    uint32_t cpus_per_task;
    uint32_t gpus_per_node; /* such a job has just its `fewest` nodes */
    uint32_t fewest;        /* nodes that it needs on an idle cluster */
    uint32_t ppn;           /* its tasks a node as a fixed request; 0 if no such request fits */
    bool has_whole_nodes;
};

struct scenario {
    /* The caller sets these. */
    const struct slurm_conf *cluster;
    const struct snug_conf *conf;
    struct snug_trace *trace;
    struct qos qos[SNUG_TRACE_MOST_NAMES]; /* as in the trace; scenario_prepare() completes them */
    bool qos_are_read; /* from Slurm, which ignores what cannot work. Their `preempts` are freed */
    bool schedules_memory;
    bool gives_whole_nodes;
    uint32_t backfill_interval;
    uint32_t reservations; /* that backfill makes in each partition */
    bool has_given_reservations;

    size_t node_count; /* in service */
    uint64_t all_cores;
    bool has_gpus;
    bool cores_matter;  /* which of them a job has */
    struct pool *pools; /* one for each partition, and last the whole cluster */
    uint32_t pool_count;
    uint32_t rank_count;
    bool *preempts; /* by preemptor's QOS and then victim's; NULL if none does */
    struct job_kind **kinds;
    struct scenario_job *jobs;
    size_t job_count;
};

/*
 * Fills in the rest. Jobs that the cluster could never run are counted in the trace's remarks.
 * Fails if a QOS is to preempt one that it cannot.
 */
bool scenario_prepare(struct scenario *scenario, struct snug_error *error);
void scenario_release(struct scenario *scenario);

/* Gives the jobs the settings of another snug.conf. */
void scenario_use_conf(struct scenario *scenario, const struct snug_conf *conf);

uint32_t gpus_of(const struct site_node *node);

static inline bool qos_preempts(const struct scenario *scenario, uint16_t qos, uint16_t victim)
{
    return scenario->preempts && scenario->preempts[qos * scenario->trace->qos.count + victim];
}

#endif
