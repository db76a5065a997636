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

/*
 * A controller of Slurm 22.05 that has just started learns where a node's GPUs are only when it
 * registers, and until then cons_tres ignores --gres-flags=enforce-binding there. Takes such nodes
 * out of the offer to a job with that flag, and returns whether there were any.
 */
bool withhold_unregistered_gpus(struct job_test *test);

/* Of the job's first kind, by the last call, which succeeded. */
uint64_t gres_chosen_on(const struct job_test *test, uint32_t node);

#endif
