/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Takes the loan of a GPU through its stages; see common/cluster/loan.h. */
#ifndef SNUG_SELECT_LOANS_H
#define SNUG_SELECT_LOANS_H

#include "plugins/select/job_test.h"

/* Asks the nodes of the decision's lenders. This closes the test. */
void loans_request(struct job_test *test);

/* Just after snug has suspended the job, and just after cons_tres has resumed it. */
void loans_note_suspension(job_record_t *job, const job_record_t *preemptor);
void loans_note_resumption(job_record_t *job);

/* Just after cons_tres has let go of the job. */
void loans_note_end(job_record_t *job);

/* Just before Slurm counts the job's GRES anew, after a restart or a reconfigure. */
void loans_restore(const job_record_t *job);

/* Reads the nodes' answers, and recalls what is no longer wanted. Returns when to look again. */
time_t loans_advance(time_t now);

#endif
