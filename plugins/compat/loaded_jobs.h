/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The answer of slurm_load_job() or slurm_load_jobs(). */
#ifndef SNUG_COMPAT_LOADED_JOBS_H
#define SNUG_COMPAT_LOADED_JOBS_H

#include <slurm/slurm.h>

/* As slurm_free_job_info_msg(), without its leaks. `jobs` may be NULL. */
void free_loaded_jobs(job_info_msg_t *jobs);

#endif
