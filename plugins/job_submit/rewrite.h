/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Logs a job's layout on an idle partition and, where the select plugin is not there to lay it out,
 * rewrites the request so that plain cons_tres distributes the tasks evenly.
 *
 * The rewrite raises max_cpus, which stops cons_tres from trimming the last node, and nothing
 * else. A node count would take away the room to spread and change how limits and priority see the
 * job, and ntasks_per_node turns 13 tasks into 14 on Slurm 22.05.
 */
#ifndef SNUG_JOB_SUBMIT_REWRITE_H
#define SNUG_JOB_SUBMIT_REWRITE_H

#include "plugins/job_submit/submission.h"

void rewrite_layout(const struct submission *submission);

/*
 * Slurm passes one update to every component of a heterogeneous job and every task of an array.
 * This takes back what rewrite_layout() wrote into it for the one before.
 */
void rewrite_undo(job_desc_msg_t *update);

#endif
