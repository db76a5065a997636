/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What mpirun is told in a script or on a command line. No hook runs between a script and its
 * mpirun, so the text is all that shows which of snug's defaults would do harm.
 */
#ifndef SNUG_BIND_MPIRUN_OPTIONS_H
#define SNUG_BIND_MPIRUN_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

#include "common/bind/env.h"

/* Each holds for at least one command. */
enum snug_mpirun_option {
    SNUG_MPIRUN_COUNTED = 1 << 0,        /* it says how many ranks to start */
    SNUG_MPIRUN_UNCOUNTED = 1 << 1,      /* it starts one on each slot */
    SNUG_MPIRUN_OWN_COUNT = 1 << 2,      /* its count is neither 1 nor the job's tasks */
    SNUG_MPIRUN_NAMES_HARDWARE = 1 << 3, /* it numbers cores, or counts on the machine's parts */
    SNUG_MPIRUN_BY_SOCKET = 1 << 4,
    SNUG_MPIRUN_BY_NUMA = 1 << 5,
    SNUG_MPIRUN_CPUS_PER_RANK = 1 << 6,
    SNUG_MPIRUN_HARDWARE_THREADS = 1 << 7,
    SNUG_MPIRUN_BINDS = 1 << 8,
    SNUG_MPIRUN_OVERSUBSCRIBES = 1 << 9,
    SNUG_MPIRUN_SETS_MAPPING = 1 << 10, /* through an MCA parameter */
    SNUG_MPIRUN_SEEN = SNUG_MPIRUN_COUNTED | SNUG_MPIRUN_UNCOUNTED,
};

bool snug_names_mpirun(const char *text);

/* The options in `text`, and in the MCA parameters that `env` holds. */
uint32_t snug_read_mpirun_options(const char *text, const struct snug_env *env);

#endif
