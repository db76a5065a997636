/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Answers select_p_job_test(), and carries the answer out if Slurm then starts the job. */
#ifndef SNUG_SELECT_PLACE_H
#define SNUG_SELECT_PLACE_H

#include "plugins/compat/select.h"

int place_job(struct job_test_call call);

/* From select_p_job_begin(), which follows a successful answer under the same locks. */
int begin_job(job_record_t *job);

/* From select_p_select_nodeinfo_set(): right after that, and for each job in a saved state. */
int add_started_job(job_record_t *job);

#endif
