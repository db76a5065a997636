/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Decides when a job that snug suspended runs again. */
#ifndef SNUG_SELECT_RESUME_H
#define SNUG_SELECT_RESUME_H

#include "plugins/compat/controller.h"

/* Whether the job's cores, its memory and its place under the caps are free of running jobs. */
bool has_room_to_resume(job_record_t *job);

/* Resumes all that can be, the highest QOS first. Returns whether any of snug's victims is left. */
bool resume_due_jobs(void);

#endif
