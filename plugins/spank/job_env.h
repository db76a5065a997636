/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The environment of the step or task that a hook in slurmstepd runs for. */
#ifndef SNUG_SPANK_JOB_ENV_H
#define SNUG_SPANK_JOB_ENV_H

#include <slurm/spank.h>

#include "common/bind/env.h"

/* Lasts as long as the hook. */
struct snug_env job_env(spank_t spank);

#endif
