/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The lending job, as the controller and slurmd know it. */
#ifndef SNUG_LEND_JOB_H
#define SNUG_LEND_JOB_H

#include "common/cluster/loan.h"
#include "plugins/lend/process.h"

struct job {
    enum { JOB_IS_UNKNOWN, JOB_RUNS, JOB_IS_SUSPENDED, JOB_HAS_ENDED } state;
    struct snug_loan loan;
    struct snug_loan_answer unread; /* the answer that is still in its AdminComment */
};

void job_open(uint32_t id);

/* Asks the controller. */
struct job job_look(void);

/* Whether the batch step is over, which needs no message. */
bool job_step_has_ended(void);

/* Sleeps until the controller has a word, the step ends or the time is up. */
void job_wait(int milliseconds);

/* Those that Slurm tracks for the job, of the job's user. Free the items. */
bool job_list_processes(struct processes *processes);

/* NULL takes an unread answer back. */
void job_answer(const struct snug_loan_answer *answer);

/* And tells its user why. False if the job no longer allows it. */
bool job_requeue(const char *reason);

#endif
