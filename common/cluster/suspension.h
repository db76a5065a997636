/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The rules of suspension: a node's limits, a victim's guards, and what a job must remember. */
#ifndef SNUG_SUSPENSION_H
#define SNUG_SUSPENSION_H

#include <stddef.h>
#include <time.h>

#include "common/cluster/job.h"
#include "common/text.h"

/* A node's own settings, and those of every partition that it is in. */
struct snug_node_settings {
    const struct snug_settings *node;
    const struct snug_settings *const *partitions;
    size_t partition_count;
};

struct snug_node_limits {
    uint64_t memory_budget; /* in megabytes */
    uint32_t max_suspended;
    bool lends_memory;
    bool lends_gpus;
    uint32_t cores_per_gpu;
    uint32_t memory_per_gpu;
};

/* Scoped values override the cluster's, and the tightest of them holds. */
struct snug_node_limits snug_node_limits(const struct snug_node_settings *settings,
                                         uint64_t real_memory);
bool snug_may_preempt_on(const struct snug_node_settings *settings, const char *qos);

/* Whether the node's or a partition's PreemptorQOS names the QOS, and lets it preempt. */
bool snug_is_owner_of(const struct snug_node_settings *settings, const char *qos);

/* What a job has on one node, and what it asked for. Memory is in megabytes. */
struct snug_memory_use {
    bool has_request;
    bool is_per_cpu;
    uint64_t requested; /* 0 for all of the node's */
    uint64_t allocated; /* 0 where memory is not scheduled */
    uint32_t cpus;
    uint32_t cpus_requested; /* if FillNode may have added to them; else 0 */
    uint32_t cores;
    uint32_t node_cores;
    uint64_t node_memory;
};

/* What the job counts against SuspendMemory there. */
uint64_t snug_budgeted_memory(const struct snug_memory_use *use);

struct snug_qos {
    uint32_t id;
    uint32_t priority;
};

/* `lists_victim`: whether the preemptor's QOS has the victim's under Preempt=. */
bool snug_outranks(struct snug_qos preemptor, struct snug_qos victim, bool lists_victim);

/* Of a suspended job. `scontrol suspend` and a hold both take its priority to 0. */
static inline bool snug_is_stopped_by_hand(uint32_t priority, bool is_held)
{
    return priority == 0 && !is_held;
}

/* SNUG_NEVER if `seconds` is unlimited. */
time_t snug_time_after(time_t start, uint32_t seconds);

struct snug_guard {
    const char *rule; /* the key that guards the job, or NULL if it may be suspended */
    time_t until;
};

struct snug_guard snug_guard(const struct snug_job_facts *victim, enum snug_job_state state,
                             uint32_t suspensions, time_t now);

/* From when no further job may take the cores of a job that was suspended at `since`. */
time_t snug_cores_kept_from(const struct snug_settings *victim, time_t since);

/* Kept in the job's SNUG_NOTE_STATE. */
struct snug_suspension_state {
    uint32_t run; /* the job's restart count; the state of an earlier run is void */
    uint32_t suspensions;
    uint32_t preemptor; /* for whom snug has it suspended; 0 if it does not */
};

/* All zero but `run` if the comment, which may be NULL, holds no state of this run. */
struct snug_suspension_state snug_state_read(const char *comment, uint32_t run);
void snug_state_say(struct snug_text *text, const struct snug_suspension_state *state);

#endif
