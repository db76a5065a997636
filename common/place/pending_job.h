/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A pending job, and what Slurm asks about it. */
#ifndef SNUG_PENDING_JOB_H
#define SNUG_PENDING_JOB_H

#include "common/cluster/cluster.h"
#include "common/place/job_shape.h"

/* A job's further kinds of GRES are left for the backend to count. */
enum { SNUG_MOST_GRES_KINDS = 4 };

struct snug_pending_job {
    uint32_t id;
    uint32_t user;
    const void *partition;
    struct snug_preemptor_nodes preemptor; /* all NULL unless its QOS may preempt another */
    struct snug_settings settings;
    struct snug_job_shape shape;
    uint32_t min_cpus;          /* as Slurm counts them; 0 if that is not known */
    uint32_t asked_cap;         /* its --snug-jobs-per-node, or SNUG_UNLIMITED */
    uint32_t own_jobs_per_node; /* its --snug-own-jobs-per-node, or 0 */
    uint32_t fewest_nodes;      /* on an idle cluster; 0 to have that worked out */
    uint32_t most_cpus_on_node; /* for all jobs of its partition; 0 for no limit */
    uint32_t time_limit;        /* in seconds; 0 if it has none */
    time_t eligible_since;
    time_t patience_since;     /* when it first waited for Patience, or SNUG_NEVER */
    time_t victims_overdue_at; /* of those that it has had requeued or cancelled */
    const snug_bits *required_nodes;
    const snug_bits *displaceable_on; /* NULL unless that is some of its nodes, but not all */
    bool limits_its_nodes;            /* so MaxSpread and Patience do not */
    bool wants_gpus;
    uint32_t gres_kinds; /* that it asks for. The first is the one in its demand */
    struct snug_gres_demand {
        uint64_t per_node;
        uint64_t per_task;
    } other_gres[SNUG_MOST_GRES_KINDS - 1];
    bool has_memory_scheduled;
    bool takes_whole_sockets;
    bool may_share_cores;
    bool has_foreign_topology; /* one that snug cannot model, so Slurm must choose the nodes */
    bool nodes_power_down;
    bool has_idle_partition;    /* no other job runs there, or is eligible to */
    bool knows_only_counts;     /* of free cores, and not which they are */
    bool fills_sockets_in_turn; /* else Slurm deals its tasks out to a node's sockets */
};

enum snug_purpose {
    SNUG_TO_START,
    SNUG_TO_TEST_NOW, /* backfill asks whether it could start now */
    SNUG_TO_ESTIMATE, /* or else when and where */
};

struct snug_question {
    enum snug_purpose purpose;
    time_t now;
    time_t earliest; /* an estimate is wanted from this time */
    time_t latest;   /* to this one, or SNUG_NEVER */
    const snug_bits *offered;
    bool has_soft_time_limits; /* Slurm expects jobs to end at other times than the model's */
    bool has_candidates;       /* whether there are jobs that it might displace */
    bool prefers_busy_nodes;   /* for a later start, as bf_busy_nodes asks */
};

#endif
