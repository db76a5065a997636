/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Logs what suspension costs and buys, for `snug report`. */
#ifndef SNUG_SELECT_COSTS_H
#define SNUG_SELECT_COSTS_H

#include "plugins/select/job_test.h"

/* Whenever the model may have changed while a job is suspended. */
void costs_count_idle_cores(time_t now);

/* The job's suspension by snug is over. */
void costs_log_suspension(const job_record_t *job, const char *reason);

/* The job starts. Logs its wait if preemption can have had a say in that. */
void costs_log_start(const struct job_test *test);

#endif
