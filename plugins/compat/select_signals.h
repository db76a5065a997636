/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Suspending and resuming a job from inside slurmctld. The caller holds the job and node write
 * locks. */
#ifndef SNUG_COMPAT_SELECT_SIGNALS_H
#define SNUG_COMPAT_SELECT_SIGNALS_H

#include "plugins/compat/controller.h"

/*
 * Does what gang scheduling would for SUSPEND_JOB or RESUME_JOB: the job's state changes and its
 * nodes are told, once. Its priority stays, so 0 still means that a person stopped or held it.
 */
int change_job_state(const job_record_t *job, uint16_t operation);

/* Tells the job's nodes again. They ignore what they have already done. */
void repeat_to_nodes(const job_record_t *job, uint16_t operation);

#endif
