/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A job's hosts and its cores on each, for the SPANK plugin and the command alike. */
#ifndef SNUG_COMPAT_JOB_HOSTS_H
#define SNUG_COMPAT_JOB_HOSTS_H

#include <slurm/slurm.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "common/bind/hostfile.h"
#include "common/error.h"

/*
 * Asks the controller, and goes on asking for `patience` seconds while none answers. The slots are
 * left for the caller to count.
 */
struct snug_allocation *load_job_hosts(uint32_t job_id, time_t patience, struct snug_error *error);

/* The same for a job that was loaded with SHOW_DETAIL. */
struct snug_allocation *read_job_hosts(const slurm_job_info_t *job, struct snug_error *error);

/* Where `name` stands in a host list, and how long that is. */
bool find_host(const char *host_list, const char *name, uint32_t *index, uint32_t *count);

/* Both must hold for jobs to run in cpuset cgroups. `cgroup_conf` is Slurm's list, or NULL. */
bool uses_task_cgroup(const slurm_conf_t *cluster);
bool constrains_cores(void *cgroup_conf);

/* The same from the controller, for a caller outside slurmstepd. */
bool ask_if_cores_are_confined(bool *is_confined, struct snug_error *error);

#endif
