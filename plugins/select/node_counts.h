/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Slurm counts a suspended job as gone from its nodes: they read as idle or drained, may be
 * deleted, and lose their owner and MCS label. So a job that snug has suspended stays in their
 * run_job_cnt.
 */
#ifndef SNUG_SELECT_NODE_COUNTS_H
#define SNUG_SELECT_NODE_COUNTS_H

#include "plugins/compat/controller.h"

/* Just before Slurm takes the job out of the counts. */
void node_counts_keep(const job_record_t *job);

/* Just before Slurm resumes or ends any job. */
void node_counts_release(const job_record_t *job);

/* Just after Slurm has taken the node from any job. */
void node_counts_release_node(const job_record_t *job, node_record_t *node);

/* Slurm is going to count anew, from its running jobs alone. */
void node_counts_forget(void);

/* After that, adds the victims again. It may be called at any other time too. */
void node_counts_restore(void);

uint32_t node_counts_victims_on(uint32_t node);

#endif
