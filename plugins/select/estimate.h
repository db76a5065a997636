/* SPDX-License-Identifier: GPL-2.0-or-later */
/* When and where a job will start, for backfill, `squeue --start` and `sbatch --test-only`. */
#ifndef SNUG_SELECT_ESTIMATE_H
#define SNUG_SELECT_ESTIMATE_H

#include "plugins/select/attempt.h"
#include "plugins/select/spread.h"

/* Returns Slurm's status, with the time in the job's start_time and the nodes in call.nodes. */
int estimate_start(struct attempt *attempt, const struct spread *spread);

#endif
