/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The pending jobs that wait for a rule of snug's, or for a moment at which to be tried again. */
#ifndef SNUG_SELECT_WAITS_H
#define SNUG_SELECT_WAITS_H

#include "plugins/select/job_test.h"

/* After a decision that the job does not start now. Logs and notes a rule that is new. */
void waits_explain(struct job_test *test);

/*
 * Slurm asks about the alternatives of --constraint='[a|b]' in turn. True if the job is to have no
 * victims yet, because it has not just been tried on all of them without.
 */
bool waits_tries_other_features(const job_record_t *job);

/* Advice on a job's preemption is sought now and then, until it has had victims. */
bool waits_advice_is_due(const struct job_test *test);
/* Logs a rule that is new. */
void waits_note_advice(const job_record_t *job, bool has_victims, const struct snug_wait *cause);

/* The job starts. */
void waits_drop(const job_record_t *job);
void waits_drop_ended(void);

/* After a new policy has been read, the old reasons may be untrue. */
void waits_reconsider_all(void);

/* Has Slurm schedule again if a job's moment has come. Returns the next, or SNUG_NEVER. */
time_t waits_retry_due(time_t now);

#endif
