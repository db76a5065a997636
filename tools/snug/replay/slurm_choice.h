/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The nodes that plain cons_tres chooses for a job, where there is no topology. */
#ifndef SNUG_REPLAY_SLURM_CHOICE_H
#define SNUG_REPLAY_SLURM_CHOICE_H

#include "common/sched/sched.h"

/* From the last survey, which must have room for the job. `shares` has a place for each node. */
uint32_t choose_as_slurm(struct snug_sched *sched, const struct snug_test *asked,
                         struct snug_share *shares);

#endif
