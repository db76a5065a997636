/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Puts a question of the core's to cons_tres, under what the core assumes of other jobs. */
#ifndef SNUG_SELECT_ASSUME_H
#define SNUG_SELECT_ASSUME_H

#include "plugins/select/job_test.h"

/* The backend's `test`. It leaves cons_tres's records and the other jobs as they were. */
time_t test_under_assumptions(struct snug_sched *sched, const struct snug_test *asked,
                              snug_bits *chosen);

/* Takes the memory that is lent to the job out of cons_tres's count, or puts it back. */
void lend_memory(const struct snug_sched *sched, bool lends);

#endif
