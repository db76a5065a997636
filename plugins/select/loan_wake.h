/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Has a lender's node look at the job's record, through slurmd and a socket of its batch step. */
#ifndef SNUG_SELECT_LOAN_WAKE_H
#define SNUG_SELECT_LOAN_WAKE_H

#include "plugins/compat/controller.h"

/* Returns at once. A thread that takes none of Slurm's locks sends the message. */
void loan_wake(const job_record_t *job, const node_record_t *node);

/* Whether a node has answered that nothing listens for the job. It says so once. */
bool loan_wake_has_failed(uint32_t job_id);

#endif
