/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Decides what a pending job does now: start, on which nodes and at whose cost, or wait, why and
 * until when. The select plugin and replay both ask here, and differ only in their backend.
 */
#ifndef SNUG_SCHED_H
#define SNUG_SCHED_H

#include "common/cluster/cluster.h"
#include "common/job_shape.h"
#include "common/sched/wait.h"
#include "common/tally.h"

/* A job's further kinds of GRES are left for the backend to count. */
enum { SNUG_MOST_GRES_KINDS = 4 };

struct snug_pending_job {
    uint32_t id;
    const void *partition;
    const char *preemptor_qos; /* its QOS if that may preempt any other; else NULL */
    struct snug_settings settings;
    struct snug_job_shape shape;
    uint32_t asked_cap;         /* its --snug-jobs-per-node, or SNUG_UNLIMITED */
    uint32_t fewest_nodes;      /* on an idle cluster; 0 to have that worked out */
    uint32_t most_cpus_on_node; /* for all jobs of its partition; 0 for no limit */
    uint32_t time_limit;        /* in seconds; 0 if it has none */
    time_t eligible_since;
    time_t held_since;         /* when Patience first held it back, or SNUG_NEVER */
    time_t nodes_ran_short_at; /* the last time in its partition, or SNUG_NEVER */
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
    bool has_candidates;         /* whether there are jobs that it might displace */
    bool leaves_future_to_slurm; /* the site has chosen how Slurm picks nodes for a later start */
};

struct snug_victim {
    struct snug_job *job; /* of a heterogeneous job, the leader */
    uint32_t rank;
    bool is_removed;         /* requeued or cancelled; else it is suspended */
    struct snug_guard guard; /* what shields it for now, if anything */
};

struct snug_victims {
    struct snug_victim *items;
    size_t count;
};

struct snug_sched;

/* One question to the backend, under what `struct snug_sched` assumes at that moment. */
struct snug_test {
    const snug_bits *nodes;
    const struct snug_layout *plan; /* to confirm; if NULL, the backend chooses among `nodes` */
    bool is_for_later;              /* else the job is to start now or not at all */
    time_t at;                      /* the jobs that end by then are assumed to have ended */
    bool lets_slurm_preempt;        /* by its own plugin's rules */
};

struct snug_backend {
    /*
     * Returns when the job can start, or SNUG_NEVER. A test for later also sets `chosen`. The last
     * test of a decision to start is the one that counts.
     */
    time_t (*test)(struct snug_sched *sched, const struct snug_test *test, snug_bits *chosen);
    /* Every working node that the job may run on, busy or not. */
    void (*eligible_nodes)(const struct snug_sched *sched, snug_bits *nodes);
    /* Whether another job of its partition is pending and eligible. It may be slow. */
    bool (*others_wait)(const struct snug_sched *sched);

    /* The others may be NULL, and may change from one decision to the next. */

    /* Calls snug_add_candidate() for each. By default, all that the QOS and the guards allow. */
    void (*list_candidates)(const struct snug_sched *sched, struct snug_victims *candidates);
    time_t (*exempt_until)(const struct snug_sched *sched, const struct snug_job *job);
    uint64_t (*weight)(const struct snug_sched *sched, uint32_t node);
    /* Clears the cores that the job may not have although no job has them. */
    void (*deny_cores)(const struct snug_sched *sched, uint32_t node, snug_bits *cores);
    /* Of one of the kinds that the job asks for. */
    uint64_t (*node_gres)(const struct snug_sched *sched, uint32_t kind, uint32_t node,
                          bool only_free);
    uint64_t (*alloc_gres)(const struct snug_sched *sched, uint32_t kind,
                           const struct snug_alloc *alloc);
    /* Those of the job's type whose cores are known, in Slurm's order. Returns their number. */
    uint32_t (*list_gpus)(const struct snug_sched *sched, uint32_t node,
                          struct snug_gpu gpus[SNUG_MOST_GPUS]);
    /* Corrects the core's count of the nodes that the job needs when they are idle. */
    uint32_t (*fewest_nodes)(const struct snug_sched *sched, const snug_bits *nodes,
                             uint32_t at_least);
};

struct snug_decision {
    time_t start;    /* now, an estimate, or SNUG_NEVER */
    bool starts_now; /* once any victims that are to be removed have gone */
    const char
        *layout_reason; /* NULL if the layout is Slurm's own; a backend's search may set it */
    struct snug_victims victims; /* of a start now */
    snug_bits *nodes;            /* of an estimate */
    time_t retry_at;             /* when a rule that may hold it back runs out, or SNUG_NEVER */
    /* The caller remembers when these were so, for `held_since` and `nodes_ran_short_at`. */
    bool is_held_by_patience;
    bool ran_short_of_nodes; /* the empty ones on offer were too few for the job */
    /* Under Mode=advise, what would have held it back, or else its layout. */
    struct snug_wait advised_wait;
    struct snug_layout advised_layout;
};

/* How much of what suspended jobs have is kept from the job. */
enum snug_protection {
    SNUG_PROTECT_ALL,
    SNUG_PROTECT_CORES,      /* those that it outranks yield their place and their lent memory */
    SNUG_PROTECT_FROM_LOWER, /* and their cores too */
    SNUG_PROTECT_NONE,       /* only to explain a wait */
};

struct snug_node_limit {
    uint32_t nodes; /* 0 if it does not hold */
    time_t ends;
};

struct snug_spread {
    uint32_t fewest;
    struct snug_node_limit max_spread;
    struct snug_node_limit patience;
};

/* The room that a survey counts while a plan is made again. */
struct snug_preference {
    bool strands_no_gpu;
    bool is_local;
    uint32_t level; /* of the domains that are to hold a task */
};

/* One decision at a time. All stays valid until the next, or until a job leaves the cluster. */
struct snug_sched {
    struct snug_cluster *cluster;
    struct snug_backend backend;
    void *context;               /* the backend's */
    struct snug_pending_job job; /* the caller fills in this and the question */
    struct snug_question question;
    struct snug_decision decision;

    const char *left_alone;          /* why Slurm lays the job out, or NULL */
    const snug_bits *may_preempt_on; /* NULL unless snug preempts for the job */
    uint32_t own_max_nodes;          /* `spread` lowers that in the job's shape */
    struct snug_spread spread;
    enum snug_protection protection;
    bool keeps_cores_for_gpus; /* CoresPerGPU holds for the job */
    struct snug_preference preference;
    struct snug_victims assumed; /* to be out of the way */
    snug_bits *free_sooner;      /* while a later start is planned, the nodes with free cores now */

    /* Of the last survey. */
    struct snug_like_nodes {
        uint32_t first;
        uint32_t end;
    } * runs; /* of consecutive nodes that are alike and have room */
    uint32_t run_count;
    uint16_t *room;       /* by node */
    uint16_t *free_cores; /* by node, where it has room */
    uint32_t *free_gres;  /* likewise, for a job that asks for any */
    struct snug_tally tally;
    uint64_t free_cpus;
    uint64_t room_on_empty_nodes;
    uint32_t empty_nodes;
    uint32_t partly_used_nodes;

    bool knows_eligible;
    snug_bits *eligible;
    snug_bits *open;
    snug_bits *surveyed;
    snug_bits *cores;
    snug_bits *chosen_cores;
    struct snug_node *shortlist;
};

/* The cluster must have all its nodes. */
struct snug_sched *snug_sched_create(struct snug_cluster *cluster, void *context);
void snug_sched_free(struct snug_sched *sched);

const struct snug_decision *snug_decide(struct snug_sched *sched);

/*
 * Under Mode=advise: the victims that the job would have now, or else in `advised_wait` what would
 * keep it from them. The backend is not asked. They stay assumed until the next decision.
 */
const struct snug_decision *snug_advise_preemption(struct snug_sched *sched);

/* After a decision that the job does not start now. It may bring `retry_at` forward. */
struct snug_wait snug_explain(struct snug_sched *sched);

/* When MaxSpread stops holding for a job, or SNUG_NEVER. */
time_t snug_spread_ends(const struct snug_settings *settings, time_t eligible_since);

/* The rest is for backends, and for carrying a decision out. */

/* What of an alloc is in the job's way, under what is assumed. */
struct snug_use {
    bool cores;
    bool memory;
    bool place; /* under the cap */
};

struct snug_use snug_use_of(const struct snug_sched *sched, const struct snug_alloc *alloc);

static inline bool snug_is_victim(const struct snug_sched *sched, const struct snug_job *job)
{
    return job->victim_in == sched->cluster->assumption;
}

/* The job takes from such a node only what the others cannot hold. */
static inline bool snug_avoids(const struct snug_sched *sched, uint32_t node)
{
    return (sched->cluster->nodes[node].facts.idle.gpus && !sched->job.wants_gpus) ||
           (sched->job.displaceable_on && snug_bits_has(sched->job.displaceable_on, node));
}

/* The cores that the job could be given on the node. Valid until the next call. */
snug_bits *snug_free_core_map(const struct snug_sched *sched, uint32_t node);
struct snug_supply snug_free_supply(const struct snug_sched *sched, uint32_t index);

enum snug_survey {
    SNUG_SURVEY_IN_ORDER, /* what is free, in the site's ordering */
    SNUG_SURVEY_FREE,     /* what is free, all nodes being alike */
    SNUG_SURVEY_IDLE,     /* as if nothing were running, all nodes being alike */
};

/* Returns whether the nodes have room for the job, by count alone. */
bool snug_survey(struct snug_sched *sched, const snug_bits *nodes, enum snug_survey kind);
/* `*layout` is to be released in any case. */
bool snug_plan(struct snug_sched *sched, const snug_bits *nodes, enum snug_survey kind,
               struct snug_layout *layout);
/* The plan for a start now, which also minds stranded GPUs and where the free cores lie. */
bool snug_plan_start(struct snug_sched *sched, const snug_bits *nodes, struct snug_layout *plan);
/* The number of nodes in that layout, or 0 if the job does not fit. */
uint32_t snug_nodes_needed(struct snug_sched *sched, const snug_bits *nodes, enum snug_survey kind);

bool snug_chooses_cores(const struct snug_sched *sched);
/* Its `free` is valid until the next call, or that of snug_free_core_map(). */
void snug_describe_cores(const struct snug_sched *sched, uint32_t node,
                         struct snug_core_supply *supply);
void snug_choose_cores_for(const struct snug_sched *sched, const struct snug_share *share,
                           snug_bits *chosen);
/* Replaces the cores that the backend has `given` the job, if there are better ones. */
bool snug_improve_cores(const struct snug_sched *sched, uint32_t node, uint32_t tasks,
                        uint32_t gpus, snug_bits *given);
/* False, and `kept` is unchanged, if CoresPerGPU keeps none from the job there. */
bool snug_find_kept_cores(const struct snug_sched *sched, uint32_t node, snug_bits *kept);
/* The free GPUs for which not even one core is left. */
uint32_t snug_stranded_gpus(const struct snug_cluster_node *node);

/* The job's own cap on the node. */
uint32_t snug_own_cap(const struct snug_sched *sched, uint32_t node);
/* Whether FillNode gives the job the node's other cores. */
bool snug_fills_node(const struct snug_sched *sched, uint32_t node);

struct snug_budget_use {
    uint32_t node;
    uint64_t held;
    uint64_t budget;
};

/* The victim's node with the least of its SuspendMemory left, once the victims are suspended. */
struct snug_budget_use snug_fullest_budget(const struct snug_sched *sched,
                                           const struct snug_job *victim);

/* What MaxCollateral compares: the job's own cores, and those of a victim. */
uint64_t snug_cores_taken(struct snug_sched *sched);
uint64_t snug_cores_stopped(const struct snug_victim *victim);

bool snug_allows_requeue(const struct snug_job *leader);

/* `priority` orders the victims. Slurm's own rules say whether the job `must_be_removed`. */
void snug_add_candidate(struct snug_victims *candidates, struct snug_job *job, uint32_t priority,
                        bool must_be_removed);

#endif
