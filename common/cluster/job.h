/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A job that has nodes, as the model of the cluster knows it. Memory is in megabytes. */
#ifndef SNUG_CLUSTER_JOB_H
#define SNUG_CLUSTER_JOB_H

#include <time.h>

#include "common/cluster/bits.h"
#include "common/cluster/loan.h"
#include "common/conf/settings.h"

#define SNUG_NEVER ((time_t)INT64_MAX)

enum snug_job_state {
    SNUG_JOB_RUNNING,   /* or stopped by gang scheduling, which leaves it its cores */
    SNUG_JOB_SUSPENDED, /* it keeps its memory and GRES */
    SNUG_JOB_COMPLETING,
    SNUG_JOB_STATES,
};

/* What a job has on one node. */
struct snug_alloc {
    struct snug_alloc *next; /* on that node */
    struct snug_job *job;
    uint32_t node;
    uint32_t cores;
    uint32_t gpus;
    uint32_t cap;     /* the job's own, on this node */
    bool is_released; /* the job is completing, and has left this node */

    uint64_t gpu_map;     /* a bit for each that it has whole, where Slurm numbers them */
    uint64_t shared_gpus; /* and for each on which it has shards or MPS */
    /* Both count the copy of a GPU that it lends. */
    uint64_t memory;          /* allocated, so 0 where memory is not scheduled */
    uint64_t budgeted_memory; /* what it counts against SuspendMemory */
    snug_bits *core_map;      /* NULL only in a cluster that suspends, shares and denies no cores */
};

/* What can change without the job changing its state. */
struct snug_job_facts {
    struct snug_settings settings; /* of its partition and QOS */
    uint32_t qos_priority;
    time_t start;
    time_t since; /* its last start, suspension or resumption */
    /* By its time limit, not counting a present suspension. If completing, when it is overdue. */
    time_t end;
    bool is_stopped_by_hand;
    bool has_own_preempt_mode; /* its QOS has it cancelled or requeued */
    bool is_being_preempted;   /* in its grace time */
    bool allows_requeue;
    bool can_be_suspended;
};

struct snug_job {
    uint32_t id;
    uint32_t user;
    enum snug_job_state state;
    struct snug_alloc *allocs;
    uint32_t alloc_count;
    uint32_t cores;        /* on all its nodes */
    const void *partition; /* only compared */
    bool is_enforced;      /* else its cap counts only in advice */
    bool shares_cores;     /* by OverSubscribe or gang scheduling */
    bool is_component;     /* of a heterogeneous job, and not its leader */
    bool has_other_gres;   /* than GPUs, or takes whole nodes */
    struct snug_loan
        loan; /* in the cluster, it may change only between stages of the same memory */
    uint32_t suspensions;
    uint32_t preemptor;              /* for whom snug has it suspended; else 0 */
    struct snug_job *next_component; /* a ring of the components that are not completing */
    struct snug_job_facts facts;
};

struct snug_jobs {
    struct snug_job **items;
    size_t count;
};

/* With room for the allocs and, unless `most_cores` is 0, their core maps. For free(). */
struct snug_job *snug_job_create(uint32_t id, uint32_t alloc_count, uint32_t most_cores);

/* Steps from `first` through the components of its heterogeneous job, to NULL. */
static inline struct snug_job *snug_next_component(const struct snug_job *first,
                                                   const struct snug_job *job)
{
    return job->next_component == first ? NULL : job->next_component;
}

/* Whether snug keeps the job's cores and will resume it. */
static inline bool snug_awaits_resume(const struct snug_job *job)
{
    return job->state == SNUG_JOB_SUSPENDED && job->preemptor && !job->facts.is_stopped_by_hand;
}

static inline bool snug_has_lent_gpu(const struct snug_job *job)
{
    return job->state == SNUG_JOB_SUSPENDED && job->loan.stage == SNUG_LOAN_LENT;
}

bool snug_job_is_on(const struct snug_job *job, const snug_bits *nodes);
bool snug_any_component_is_on(const struct snug_job *leader, const snug_bits *nodes);

/* Slurm kills a victim that it fails to requeue, or any component of which it does. */
bool snug_allows_requeue(const struct snug_job *leader);

#endif
