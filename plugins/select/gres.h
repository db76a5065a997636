/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A pending job's GRES: what it asks for, what nodes have of them, and what cons_tres has chosen.
 */
#ifndef SNUG_SELECT_GRES_H
#define SNUG_SELECT_GRES_H

#include "plugins/select/job_test.h"

/* Completes the description of the job in `test->sched`. */
void read_wanted_gres(struct job_test *test);

uint32_t list_gpus(const struct snug_sched *sched, uint32_t index,
                   struct snug_gpu gpus[SNUG_MOST_GPUS]);

/* Of the job's first kind, by the last call, which succeeded. */
uint64_t gres_chosen_on(const struct job_test *test, uint32_t node);

#endif
