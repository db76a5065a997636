/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a new job must not inherit from the job or task that submits it. */
#ifndef SNUG_BIND_OUTER_JOB_H
#define SNUG_BIND_OUTER_JOB_H

#include "common/bind/env.h"

/* Both do nothing outside a job, where the variables can only be the user's. */

/* Slurm would read the outer job's --snug-* options from these, as if they had been typed. */
void snug_forget_outer_options(const struct snug_env *env);

/* The outer task's masks, which the new job's srun would apply to other CPUs, and its host file. */
void snug_forget_outer_placement(const struct snug_env *env);

#endif
