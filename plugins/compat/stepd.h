/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What slurmstepd knows and SPANK does not tell. Call these only inside slurmstepd. */
#ifndef SNUG_COMPAT_STEPD_H
#define SNUG_COMPAT_STEPD_H

#include <hwloc.h>
#include <slurm/spank.h>
#include <stdbool.h>

#include "common/error.h"

/* The kernel's CPUs for a list of Slurm's cores, as Slurm's own task plugins would map it. */
hwloc_cpuset_t stepd_cpus_of_cores(const char *cores, struct snug_error *error);

/* Whether slurm.conf gives this node more CPUs than it has, which config_overrides allows. */
bool stepd_has_more_cpus_than_hardware(spank_t spank);

/* SlurmdSpoolDir, or NULL if this slurmstepd is of another version. */
const char *stepd_spool_directory(spank_t spank);
uid_t stepd_slurm_user(void);

/* Whether this node puts jobs into cpuset cgroups. */
bool stepd_confines_cores(void);

/* Tells any thread whether Slurm has suspended the step. NULL if slurmstepd lacks it. */
typedef bool suspension_test(void);
suspension_test *stepd_suspension_test(void);

#endif
