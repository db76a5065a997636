/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Carries out suspension and resumption, and keeps the job's record and cons_tres true to it. */
#ifndef SNUG_SELECT_SUSPEND_H
#define SNUG_SELECT_SUSPEND_H

#include "plugins/select/job_test.h"

/* Suspends all of the decision's victims or, if one cannot be, none. */
bool suspend_victims(const struct job_test *test);

/* " node=n3 held=3000M budget=4000M" */
void say_fullest_budget(struct snug_text *text, const struct snug_decision *decision,
                        const struct snug_job *victim);

/* From select_p_job_fini(). */
void on_end(const job_record_t *job);

/* Returns when to look again if no job ends meanwhile. */
time_t resume_due_jobs(time_t now);

/* The bodies of select_p_job_suspend() and select_p_job_resume(), whoever has asked Slurm. */
int on_suspend(job_record_t *job, bool indefinitely);
int on_resume(job_record_t *job, bool indefinitely);

/*
 * cons_tres's select_p_select_nodeinfo_set() and select_p_reconfigure(). They would give a
 * suspended job its cores back unless its priority is 0, so for that long those of our victims are.
 */
int add_job_to_cons_tres(job_record_t *job);
int reconfigure_cons_tres(void);

#endif
