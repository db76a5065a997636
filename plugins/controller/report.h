/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Telling operators and users of a decision: in slurmctld's log, and in the job's SystemComment. */
#ifndef SNUG_CONTROLLER_REPORT_H
#define SNUG_CONTROLLER_REPORT_H

#include "common/decision.h"
#include "common/note.h"
#include "plugins/compat/controller.h"

/* `job` is NULL for one that has no id yet. */
void log_decision(const job_record_t *job, const char *words);

/* Logs the decision, and makes it the job's status note. */
void report_decision(job_record_t *job, const char *words);

/* A fault of snug's own, after which the job goes on as under plain Slurm. */
void log_internal_error(const job_record_t *job, const char *cause);

/* NULL `words` remove the note. The caller holds the job write lock. */
void set_note(job_record_t *job, const char *tag, const char *words);
void remove_admin_note(job_record_t *job, const char *tag);

#endif
