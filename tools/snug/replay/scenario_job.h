/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A job of the trace as replay submits it, and the nodes that it may have. */
#ifndef SNUG_REPLAY_SCENARIO_JOB_H
#define SNUG_REPLAY_SCENARIO_JOB_H

#include "common/cluster/bits.h"
#include "common/conf/settings.h"
#include "tools/snug/trace/trace.h"

struct node_size {
    uint32_t cores; /* its CPUs, which may be hardware threads */
    uint64_t memory;
    uint32_t gpus;
    uint32_t count;
    uint32_t charged_together; /* so many CPUs, each with its memory */
};

/* The nodes of a partition. */
struct pool {
    snug_bits *nodes;
    struct node_size *sizes; /* the commonest first */
    uint32_t size_count;
    bool is_exclusive;
};

/* What the jobs of one partition and QOS have in common. */
struct job_kind {
    const struct pool *pool;
    const char *partition; /* "" if the trace and slurm.conf name none */
    uint16_t qos;
    struct snug_settings settings;
};

/* What is assumed of a job's number of nodes. sacct has only the least that it asked for. */
enum assumed_shape {
    NO_SHAPE_ASSUMED,
    ASSUMED_ONE_NODE,
    ASSUMED_ITS_NODES, /* as many as it had */
    ASSUMED_ANY_SPLIT,
    ASSUMED_FEWEST_NODES, /* since it does not fit on as many as it had */
    ASSUMED_SHAPES,
};

struct scenario_job {
    const struct snug_trace_job *record;
    const struct job_kind *kind;
    uint32_t tasks;
    uint32_t cpus_per_task;
    uint32_t gpus_per_node;
    uint32_t fewest; /* nodes that it needs on an idle cluster */
    uint32_t ppn;    /* its tasks a node as a fixed request; 0 if no such request fits */
    bool has_whole_nodes;
    bool has_fixed_nodes; /* just its `fewest`, as under -N */
    enum assumed_shape assumed;
};

#endif
