/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Keeps the model of the cluster true to slurmctld's records. Slurm tells a select plugin of an
 * event before the record shows it, so the job is noted then and read at the next use of the model.
 */
#ifndef SNUG_SELECT_SYNC_H
#define SNUG_SELECT_SYNC_H

#include "plugins/select/state.h"

/* Brings state.cluster up to date, or builds it. There must be a policy in force. */
void sync_model(void);

/* Only the jobs of which there has been an event. */
void sync_changed_jobs(void);

/* Also reads what changes with no event, as far as the decision needs it, at most once a second. */
void sync_model_for_decision(const struct job_test_call *call);

/* After anything that may change the nodes or the partitions. */
void sync_nodes_change(void);

/* After anything that may change the policy too. */
void sync_drop_model(void);

/* The job is being suspended or resumed, or it ends. */
void sync_job_changes(const job_record_t *job);

/* The job starts, or gains or loses nodes. */
void sync_job_gets_nodes(const job_record_t *job);

/* NULL if the job has no nodes. */
struct snug_job *model_job(uint32_t id);

/* sync_nodes.c, for sync_jobs.c. */
void build_model_of_nodes(void);
/* False if the jobs could not be kept, and are gone from it. */
bool rebuild_model_of_nodes(void);
void free_model_of_nodes(void);
/* False if the model must be built anew. */
bool read_node_again(uint32_t index);

/* Reads every node again. */
bool model_of_nodes_is_stale(void);

#endif
