/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the user told Slurm itself about binding, read from a step's environment before launch. */
#ifndef SNUG_BIND_USER_BIND_OPTIONS_H
#define SNUG_BIND_USER_BIND_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "common/bind/distribution.h"
#include "common/bind/env.h"

enum snug_step_kind {
    SNUG_STEP_TASKS,
    SNUG_STEP_SCRIPT,   /* a batch script, or salloc's shell on a node */
    SNUG_STEP_LAUNCHER, /* mpirun's daemon, which starts the job's ranks on its host */
};

struct snug_user_bind_options {
    const char *overriding_option; /* the Slurm option that places the tasks instead, or NULL */
    bool has_terminal;             /* --pty */
    bool has_several_programs;     /* --multi-prog */
    bool leave_memory;
    enum snug_socket_distribution distribution;
    uint32_t threads;          /* the OMP_NUM_THREADS that each task will run, or 0 */
    uint32_t threads_per_core; /* 0 for all */
    bool thread_per_cpu;
};

bool snug_is_mpi_launcher(const char *program);

/* For srun to call, with its own arguments as in /proc/self/cmdline (or NULL). */
void snug_note_srun_options(const struct snug_env *env, FILE *arguments);

struct snug_user_bind_options snug_read_user_bind_options(const struct snug_env *env,
                                                          enum snug_step_kind kind);

#endif
