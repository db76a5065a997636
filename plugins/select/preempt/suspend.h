/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Carries out suspension and resumption, and keeps the job's record and cons_tres's books true. */
#ifndef SNUG_SELECT_SUSPEND_H
#define SNUG_SELECT_SUSPEND_H

#include "plugins/select/preempt/prospects.h"

/* Suspends all of the victims or, if one cannot be, none. */
bool suspend_victims(const job_record_t *preemptor, const struct prospects *victims);

void resume_victim(job_record_t *job, const char *reason);

/* The bodies of select_p_job_suspend() and select_p_job_resume(), whoever has asked Slurm. */
int on_suspend(job_record_t *job, bool indefinitely);
int on_resume(job_record_t *job, bool indefinitely);

/*
 * Runs `function`, one of cons_tres's that books jobs' cores. It would give a suspended job its
 * cores back unless the job's priority is 0, so for that long the priority of snug's victims is.
 */
int book_job(int (*function)(job_record_t *job), job_record_t *job);
int book_all_jobs(int (*function)(void));

#endif
