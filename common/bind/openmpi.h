/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Open MPI's mpirun binds ranks to the first cores that hwloc shows it, whatever its own mask. It
 * sees only the job's where a cpuset cgroup confines it, and every core otherwise. There snug gives
 * it a topology of the job's CPUs, and leaves the binding to it.
 */
#ifndef SNUG_BIND_OPENMPI_H
#define SNUG_BIND_OPENMPI_H

#include <stdbool.h>
#include <stdint.h>

#include "common/bind/binding.h"
#include "common/bind/env.h"
#include "common/error.h"

/* The variables that snug may set for mpirun. */
enum snug_openmpi_default {
    SNUG_OPENMPI_ALL_CORES = 1 << 0,       /* see past the cgroup, for a rankfile's numbers */
    SNUG_OPENMPI_SLOT_PER_CPU = 1 << 1,    /* in place of one for each task */
    SNUG_OPENMPI_MORE_RANKS = 1 << 2,      /* than there are slots */
    SNUG_OPENMPI_RANK_PER_THREAD = 1 << 3, /* take hardware threads for CPUs, as Slurm did */
    SNUG_OPENMPI_SHARE_CORES = 1 << 4,     /* where those slots outnumber the cores */
};

/* `defaults` holds some of the above. A variable that is set already stays as it is. */
void snug_openmpi_set_defaults(const struct snug_env *env, uint32_t defaults);

/* Undoes that where it was done for an outer script or task, and takes back its topology. */
void snug_openmpi_unset_defaults(const struct snug_env *env);

/*
 * The defaults that let a job of one task, as in `sbatch -c 8`, run a rank on each CPU of its
 * `cores`. `options` is from snug_read_mpirun_options(), here and below.
 */
uint32_t snug_openmpi_slot_defaults(const struct snug_env *env, uint32_t options, uint32_t cores);

/* Whether mpirun's own binding could reach other jobs' cores, if no cgroup hides them. */
bool snug_must_contain_mpirun(const struct snug_spank_settings *settings,
                              const struct snug_step *step);

/*
 * Whether mpirun can do what it is told within the step's CPUs. If it could not, it would abort
 * where plain Slurm lets it use other cores. It may take a further one of `*defaults`.
 */
bool snug_mpirun_fits(const struct snug_step *step, uint32_t options, uint32_t *defaults,
                      struct snug_error *reason);

bool snug_openmpi_sees_only_own_cores(const struct snug_env *env, bool is_confined);

/* For srun to pass the options of the mpirun that started it on to that mpirun's daemons. */
void snug_note_mpirun_options(const struct snug_env *env, uint32_t options);
uint32_t snug_noted_mpirun_options(const struct snug_env *env);

#endif
