/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A pending job's GRES: what it asks for, what nodes have, and what cons_tres has chosen. */
#ifndef SNUG_SELECT_GRES_H
#define SNUG_SELECT_GRES_H

#include "plugins/select/job_test.h"

/* Completes the description of the job in `test->query`. */
void read_wanted_gres(struct job_test *test);

/* Whether gres.conf puts one of the job's GRES other than GPUs beside some of the node's cores. */
bool wants_other_gres_beside_cores(const struct job_test *test, uint32_t node);

uint32_t list_gpus(const struct snug_query *query, uint32_t index,
                   struct snug_gpu gpus[SNUG_MOST_GPUS]);

/*
 * A controller of Slurm 22.05 that has just started learns where a node's GPUs are only when it
 * registers. Until then cons_tres ignores --gres-flags=enforce-binding there, and may give one GPU
 * to a job with shards and to another whole. Takes such nodes out of the offer to such jobs, and
 * returns whether there were any.
 */
bool withhold_unregistered_gpus(struct job_test *test);

/* Of the job's first kind, as cons_tres has written it into the job. */
uint64_t gres_chosen_on(const struct job_test *test, uint32_t node);

#endif
