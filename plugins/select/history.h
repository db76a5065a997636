/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What one decision leaves for later ones: when Patience began, and when nodes last ran short. */
#ifndef SNUG_SELECT_HISTORY_H
#define SNUG_SELECT_HISTORY_H

#include "plugins/select/job_test.h"

void history_record(const struct job_test *test);

/* Each is SNUG_NEVER if there is no such time. The first is saved with the job. */
time_t held_since(const job_record_t *job);
time_t nodes_ran_short_at(const part_record_t *partition);

/* The job starts. */
void history_end_hold(job_record_t *job);

void history_free(void);

#endif
