/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Moves the job's state off its GPU and back. The journal has how far either has got. */
#ifndef SNUG_LEND_MOVE_H
#define SNUG_LEND_MOVE_H

#include "common/cluster/loan.h"

/*
 * After SNUG_GPU_EMPTIED the job's processes are stopped. After any other outcome it has been
 * brought back, if that was possible.
 */
struct snug_loan_answer move_off_gpu(const struct snug_loan *loan);

/* Undoes all that the journal has. The outcome is SNUG_GPU_RESTORED or SNUG_GPU_BROKEN. */
struct snug_loan_answer move_back(void);

/* For a job that is ending. A process that is stopped would not heed Slurm's first signal. */
void move_abandon(void);

#endif
