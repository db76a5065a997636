/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The model of the cluster: its nodes, the jobs on them, and indexes of what is free and what ends
 * when. The select plugin and replay each keep one, and change it only through the events below.
 */
#ifndef SNUG_CLUSTER_H
#define SNUG_CLUSTER_H

#include "common/cluster/power.h"
#include "common/cluster/suspension.h"
#include "common/cluster/topology.h"
#include "common/cluster/usage.h"
#include "common/conf/conf.h"
#include "common/room.h"

struct snug_node_facts {
    struct snug_supply idle;
    uint32_t core_count; /* the size of its core maps, which have specialised cores too */
    uint32_t cores_per_socket;
    /* In an L3 cache and in a NUMA node, the fewer first; 0 for what is not known. */
    uint16_t cores_within_socket[SNUG_SOCKET_LEVEL];
    uint64_t weight; /* its Weight in slurm.conf */
    enum snug_power power;
    bool is_down;
};

struct snug_cluster_node {
    struct snug_node_facts facts;
    struct snug_alloc *allocs;
    uint32_t leaf;
    uint32_t least_cap; /* no job here has a lower one */
    char *name;         /* NULL if it has none */
};

/* Where PreemptorQOS lets a QOS preempt, and where a node's or a partition's names it. */
struct snug_preemptor_nodes {
    char *qos;
    snug_bits *allowed;
    snug_bits *owned;
};

struct snug_cluster {
    const struct snug_conf *conf;
    uint32_t node_count;
    struct snug_cluster_node *nodes;
    struct snug_settings *settings;  /* by node */
    struct snug_node_limits *limits; /* by node */
    bool has_caps;
    bool has_owners; /* PreemptorQOS may differ from node to node */
    bool has_gpus;
    bool has_unlike_nodes; /* in their size or their weight */
    bool keeps_cores_for_gpus;
    bool keeps_memory_for_gpus;
    bool lends_gpus;          /* on some node */
    bool knows_inner_domains; /* some node's `cores_within_socket` */

    /* The owner sets these, and the nodes' leaves. */
    const struct snug_tree *tree; /* NULL if the topology does not matter */
    bool is_dragonfly;
    bool snug_preempts;
    /* Seconds. slurmd keeps no order among the requests that come while it is stopping a job. */
    uint32_t least_suspension;
    time_t in_charge_since; /* an earlier controller may not have saved that a loan has ended */
    bool kills_over_memory; /* by OverMemoryKill, which knows nothing of a GPU's copy */
    bool preempts_youngest_first; /* whatever their QOS */
    /* Whether one job's QOS may preempt the other's. The first may be the job being decided. */
    bool (*outranks)(void *owner, uint32_t preemptor, uint32_t victim);
    void *owner;

    /* Each state's jobs. The running ones are by their ends, the latest first. */
    struct snug_jobs jobs[SNUG_JOB_STATES];
    struct snug_usage usage;
    snug_bits *nodes_unlike_previous; /* in their facts */
    uint64_t cores;
    uint32_t most_cores;   /* on one node */
    uint32_t most_threads; /* on one core */

    struct {
        struct snug_partition *items;
        size_t count;
    } partitions;
    struct {
        struct snug_preemptor_nodes *items;
        size_t count;
    } preemptors;
};

/* `conf` must outlive the cluster. Add all partitions, then the nodes, then the jobs. */
struct snug_cluster *snug_cluster_create(const struct snug_conf *conf, uint32_t node_count);
void snug_cluster_free(struct snug_cluster *cluster);

/* Returns its set of nodes, for the caller to fill. */
snug_bits *snug_cluster_add_partition(struct snug_cluster *cluster, const char *name);
void snug_cluster_add_node(struct snug_cluster *cluster, uint32_t node, const char *name,
                           uint64_t real_memory, const struct snug_node_facts *facts);
void snug_cluster_update_node(struct snug_cluster *cluster, uint32_t node,
                              const struct snug_node_facts *facts);

/* The sets are the cluster's. */
struct snug_preemptor_nodes snug_cluster_nodes_of_preemptor(struct snug_cluster *cluster,
                                                            const char *qos);

/*
 * Adds that QOS's nodes to `displaceable`, for a job that it outranks. The set is created when it
 * is first needed, and is for free().
 */
void snug_cluster_add_preemptor(struct snug_cluster *cluster, const char *qos,
                                snug_bits **displaceable);
/* `displaceable`, which may be NULL, if that is some of `nodes` but not all; else NULL. */
const snug_bits *snug_if_some_of(const struct snug_cluster *cluster, const snug_bits *displaceable,
                                 const snug_bits *nodes);

/* Takes over a job that is filled in. `sibling` is a component of the same job, or NULL. */
void snug_cluster_add_job(struct snug_cluster *cluster, struct snug_job *job,
                          struct snug_job *sibling);
void snug_cluster_update_job(struct snug_cluster *cluster, struct snug_job *job,
                             enum snug_job_state state, const struct snug_job_facts *facts);
/* Its memory follows, as far as that counts the copy of its GPU. */
void snug_cluster_update_loan(struct snug_cluster *cluster, struct snug_job *job,
                              const struct snug_loan *loan);
/* A completing job has left one node. */
void snug_cluster_release(struct snug_cluster *cluster, struct snug_alloc *alloc);
/* Frees the job. */
void snug_cluster_remove_job(struct snug_cluster *cluster, struct snug_job *job);

/* Takes over the jobs of a cluster with the same nodes. That one is left with none. */
void snug_cluster_take_jobs(struct snug_cluster *cluster, struct snug_cluster *from);

/* Where the job stands in the list of its state, or would. */
size_t snug_place_among(const struct snug_jobs *jobs, const struct snug_job *job);

/*
 * The end of the run of `nodes` from `first` that have the same facts and as many busy cores,
 * as many GPUs and, if it `heeds_memory`, as much memory. Without `usage`, only the facts count.
 * A long run may be reported in parts.
 */
uint32_t snug_cluster_end_of_like_nodes(const struct snug_cluster *cluster,
                                        const struct snug_usage *usage, const snug_bits *nodes,
                                        uint32_t first, bool heeds_memory);

/* False only if the free cores and `more_cores` cannot have so many CPUs. */
bool snug_cluster_may_have_cpus(const struct snug_cluster *cluster, const struct snug_usage *usage,
                                uint64_t cpus, uint64_t more_cores);

/* Slurm shows a node as powered down until it gets round to resuming it for a job. */
static inline enum snug_power snug_power_of(const struct snug_cluster *cluster, uint32_t node)
{
    const struct snug_cluster_node *const own = &cluster->nodes[node];

    return own->facts.power == SNUG_POWERED_DOWN && own->allocs ? SNUG_POWERING_UP
                                                                : own->facts.power;
}

bool snug_cluster_runs_a_job_on(const struct snug_cluster *cluster, const snug_bits *nodes);

uint32_t snug_stranded_gpus(const struct snug_cluster *cluster, uint32_t node);

/* What suspended jobs hold on a node, whoever suspended them. */
struct snug_suspended_load {
    uint32_t jobs;
    uint64_t memory;
};

struct snug_suspended_load snug_suspended_load(const struct snug_cluster *cluster, uint32_t node);

/* Those of jobs that await their resumption, where no running job has them. */
uint64_t snug_idle_cores_kept(const struct snug_cluster *cluster);

#endif
