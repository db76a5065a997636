/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A file that shows hwloc only a job's CPUs on one host, as a cpuset cgroup would. */
#ifndef SNUG_BIND_JOB_TOPOLOGY_H
#define SNUG_BIND_JOB_TOPOLOGY_H

#include <hwloc.h>
#include <stdbool.h>
#include <stdio.h>

#include "common/bind/env.h"
#include "common/error.h"

#define SNUG_TOPOLOGY_START "/tmp/snug_topology."

/*
 * Reads this host anew, with the network cards and GPUs that MPI libraries look for. `is_remote`
 * is for a host other than mpirun's. The caller checks `stream` for errors.
 */
bool snug_write_job_topology(FILE *stream, hwloc_const_cpuset_t cpus, bool is_remote,
                             struct snug_error *error);

/* Whether the user has told hwloc where to find the topology. */
bool snug_has_own_topology(const struct snug_env *env);

/* Where the file is out of sight, as in a container, hwloc reads the machine as usual. */
void snug_offer_job_topology(const struct snug_env *env, const char *path);
void snug_withdraw_job_topology(const struct snug_env *env);

/* The path that was offered, or NULL. */
const char *snug_offered_job_topology(const struct snug_env *env);

#endif
