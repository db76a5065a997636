/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the `snug` command needs from libslurm that differs between releases, or is private. */
#ifndef SNUG_COMPAT_CLIENT_H
#define SNUG_COMPAT_CLIENT_H

#include <slurm/slurm.h>
#include <slurm/slurmdb.h>
#include <stdbool.h>

/* As slurm_load_job(): the job, or all of its array tasks or components. */
int client_load_job(uint32_t id, job_info_msg_t **jobs);

uint32_t client_job_id(const job_info_t *job);
const char *client_job_state(const job_info_t *job);
const char *client_job_reason(const job_info_t *job);
const char *client_node_state(const node_info_t *node);

void client_free_conf(slurm_conf_t *conf);

/* What the running wrapper says of itself. Both texts are empty if it is not loaded. */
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

/* Whether a job's QOS counts in its place in the queue. */
bool client_priority_heeds_qos(const slurm_conf_t *conf);

/* What a job that was loaded with SHOW_DETAIL has on the node at `node_index` in its node list. */
struct client_alloc {
    uint32_t cpus;
    uint64_t memory; /* 0 where memory is not scheduled */
};

struct client_alloc client_alloc_of(const job_info_t *job, uint32_t node_index);

#endif
