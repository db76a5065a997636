/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a question assumes. It is a value: to ask something else, change a copy. */
#ifndef SNUG_WHAT_IF_H
#define SNUG_WHAT_IF_H

#include "common/cluster/cluster.h"

struct snug_victim {
    const struct snug_job *job; /* of a heterogeneous job, the leader */
    uint32_t rank;
    bool is_removed;         /* requeued or cancelled; else it is suspended */
    struct snug_guard guard; /* what shields it for now, if anything */
    bool lends_gpu;          /* while it is suspended */
};

struct snug_victims {
    struct snug_victim *items;
    size_t count;
};

/* How much of what suspended jobs have is kept from the job. */
enum snug_protection {
    SNUG_PROTECT_ALL,
    SNUG_PROTECT_CORES,      /* those that it outranks stop counting toward caps, and lend memory */
    SNUG_PROTECT_FROM_LOWER, /* and they give up their cores too */
};

/* What the job leaves for each of a node's free GPUs. */
enum snug_left_for_gpu {
    SNUG_LEAVES_NOTHING,
    SNUG_LEAVES_A_CORE,
    /* The others leave a core too. */
    SNUG_LEAVES_A_CORES_MEMORY,
    SNUG_LEAVES_HALF_ITS_MEMORY, /* its even part of the node's */
    SNUG_LEAVES_ITS_MEMORY,
};

/* Where a job's shards or MPS must fit. */
enum snug_share_on { SNUG_SHARE_UNCHECKED, SNUG_SHARE_ON_ONE_GPU, SNUG_SHARE_ON_SHARED_GPU };

/* Only the room that meets it is counted. */
struct snug_preference {
    enum snug_share_on share;
    enum snug_left_for_gpu for_gpus;
    bool is_local;
    uint8_t level; /* of the domains that are to hold a task */
};

struct snug_what_if {
    /* Jobs have ended whose time limits pass by then. At SNUG_NEVER the cluster is idle. */
    time_t at;
    const struct snug_usage *usage; /* as it is then */
    time_t could_start_at;          /* on any number of nodes; a Patience to come begins then */
    struct snug_victims victims;    /* are out of the way. The count may be lowered */
    const struct snug_victim_index *victim_index;
    uint32_t rules_lifted;
    enum snug_protection protection;
    bool spares_wide_jobs; /* a suspended job yields only if that leaves no further core idle */
    bool ignores_completing_jobs;
    struct snug_preference preference;
};

static inline bool snug_is_idle(struct snug_what_if what_if)
{
    return what_if.at == SNUG_NEVER;
}

/* With these victims in place of its own. They are copied. */
struct snug_what_if snug_with_victims(struct snug_what_if what_if, struct snug_victims victims,
                                      uint32_t node_count, struct snug_arena *arena);

/* Of a heterogeneous job, that of its leader. NULL if the job is no victim. */
const struct snug_victim *snug_find_victim(struct snug_what_if what_if, const struct snug_job *job);

/* NULL if there are no victims. It may have further nodes. */
const snug_bits *snug_nodes_of_victims(struct snug_what_if what_if);

#endif
