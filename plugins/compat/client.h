/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the `snug` command needs from libslurm that differs between releases, or is private. */
#ifndef SNUG_COMPAT_CLIENT_H
#define SNUG_COMPAT_CLIENT_H

#include <slurm/slurm.h>
#include <slurm/slurmdb.h>
#include <stdbool.h>

/* As slurm_load_job(): the job, or all of its array tasks or components. */
int client_load_job(uint32_t id, job_info_msg_t **jobs);

/* Each returns Slurm's status. */
int client_set_admin_comment(uint32_t id, const char *comment);
int client_requeue_job(uint32_t id);
int client_load_steps(uint32_t id, job_step_info_response_msg_t **steps);
void client_free_steps(job_step_info_response_msg_t *steps);

uint32_t client_job_id(const job_info_t *job);
const char *client_job_state(const job_info_t *job);
const char *client_job_reason(const job_info_t *job);
const char *client_node_state(const node_info_t *node);

/* Slurm's `node_inx` is NULL, or pairs of a first and a last node index that end in -1. */
static inline bool client_is_range(const int32_t *range)
{
    return range && range[0] != -1;
}

void client_free_conf(slurm_conf_t *conf);

/* The version and the policy's digest of the running select plugin; empty if it is not loaded. */
struct client_wrapper {
    char version[64];
    char policy[64];
};

struct client_wrapper client_wrapper_of(const slurm_conf_t *conf);

/* Calls `visit` for each item of one of Slurm's lists, which may be NULL. */
void client_for_each(void *list, void (*visit)(void *item, void *context), void *context);

/* Whether the QOS lists any under Preempt=. The second asks the controller. */
bool client_lists_victims(const slurmdb_qos_rec_t *qos);
bool client_qos_preempts(const char *name);

bool client_schedules_memory(const slurm_conf_t *conf);

/* Whether a job's QOS counts in its place in the queue. */
bool client_priority_heeds_qos(const slurm_conf_t *conf);

/* What a job that was loaded with SHOW_DETAIL has on the node at `node_index` in its node list. */
struct client_alloc {
    uint32_t cpus;
    uint64_t memory; /* 0 where memory is not scheduled */
};

struct client_alloc client_alloc_of(const job_info_t *job, uint32_t node_index);

/* What all jobs have of a node, also those that the user may not see. It counts whole cores. */
struct client_alloc client_alloc_on(const node_info_t *node);

#endif
