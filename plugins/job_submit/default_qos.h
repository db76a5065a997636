/* SPDX-License-Identifier: GPL-2.0-or-later */
/* DefaultQOS: a job that names no QOS has its partition's, also after it is moved. */
#ifndef SNUG_JOB_SUBMIT_DEFAULT_QOS_H
#define SNUG_JOB_SUBMIT_DEFAULT_QOS_H

#include "plugins/job_submit/submission.h"

/* Sets the request's QOS, or the submission's `notice` if the user should know why not. */
void apply_default_qos(struct submission *submission);

/* Slurm passes one update to each task of an array in turn. */
void undo_default_qos(job_desc_msg_t *update);

#endif
