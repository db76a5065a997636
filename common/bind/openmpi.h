/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Open MPI's mpirun binds ranks to the first cores that it can see, whatever its own mask. It sees
 * only the job's where a cpuset cgroup confines it, and every core otherwise.
 */
#ifndef SNUG_BIND_OPENMPI_H
#define SNUG_BIND_OPENMPI_H

#include <stdbool.h>

#include "common/bind/env.h"

bool snug_openmpi_sees_only_own_cores(const struct snug_env *env, bool is_confined);

/* Lets it see past the cgroup, so that a rankfile's numbers mean the same on every host. */
void snug_openmpi_show_all_cores(const struct snug_env *env);

/* Has its ranks keep their launcher's mask, unless the user tells mpirun otherwise. */
void snug_openmpi_keep_masks(const struct snug_env *env, bool has_rankfile);

/*
 * Lets it start more ranks than a job of one task has slots, as in `sbatch -c 8`. In a job of
 * several tasks that would harm: Open MPI 5 binds no rank where it may oversubscribe.
 */
void snug_openmpi_allow_more_ranks(const struct snug_env *env);

/*
 * mpirun forks the ranks of its own host, so no hook of Slurm's sees them. This has it start each
 * through bash, which first evaluates what `program` prints, given `argument`. Where the program
 * cannot run, as in a container, the rank starts all the same. A user's own agent stands.
 */
void snug_openmpi_prepare_ranks(const struct snug_env *env, const char *program,
                                const char *argument);

/* Undoes all these, where they were done for an outer script or task. */
void snug_openmpi_unset_defaults(const struct snug_env *env);

#endif
