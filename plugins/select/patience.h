/* SPDX-License-Identifier: GPL-2.0-or-later */
/* When a job first waited for Patience. It is saved with the job. */
#ifndef SNUG_SELECT_PATIENCE_H
#define SNUG_SELECT_PATIENCE_H

#include "plugins/select/job_test.h"

/* SNUG_NEVER if it has not. */
time_t patience_since(const job_record_t *job);

/* After each decision. */
void patience_note_wait(const struct job_test *test);

/* The job starts. */
void patience_end(job_record_t *job);

#endif
