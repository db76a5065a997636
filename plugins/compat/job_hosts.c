/* SPDX-License-Identifier: GPL-2.0-or-later */
/* In 26.05, slurm_load_job() takes a plain job id only with this. */
#define SLURM_BACKWARD_COMPAT

#include "plugins/compat/job_hosts.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

/* slurm_xlator.h comes first: libslurm exports its helpers only under their slurm_ names. */
#include "config.h"
#include "src/common/slurm_xlator.h"

#include "plugins/compat/loaded_jobs.h"
#include "plugins/compat/release.h"
#include "src/common/job_resources.h"
#include "src/common/log.h"
#include "src/common/read_config.h"

#if SLURM_SINCE(26, 5)
#define slurm_free_ctl_conf slurm_free_conf
#endif

/* Host lists and lists are held as void pointers, because their types differ between releases. */

static bool read_host(const job_resources_t *resources, uint32_t shape, uint32_t index,
                      int64_t *next_bit, struct snug_host *host)
{
    const uint32_t cores =
        (uint32_t)resources->sockets_per_node[shape] * resources->cores_per_socket[shape];

    host->cpus = resources->cpus[index];
    host->cores_per_socket = resources->cores_per_socket[shape];
    host->cores = hwloc_bitmap_alloc();
    if (!host->name || !host->cores || *next_bit + cores > bit_size(resources->core_bitmap))
        return false;
    for (uint32_t core = 0; core < cores; core++) {
        if (bit_test(resources->core_bitmap, (*next_bit)++) &&
            hwloc_bitmap_set(host->cores, core) != 0)
            return false;
    }
    return true;
}

/* libslurm has no call for this from 24.11 on. Each shape applies to a run of hosts. */
static bool read_hosts(const job_resources_t *resources, struct snug_allocation *allocation)
{
    void *const names = slurm_hostlist_create(resources->nodes);
    bool is_read = names != NULL;
    int64_t next_bit = 0;

    for (uint32_t index = 0, shape = 0, used = 0; is_read && index < resources->nhosts; index++) {
        if (used++ == resources->sock_core_rep_count[shape]) {
            shape++;
            used = 1;
        }
        allocation->hosts[index].name = slurm_hostlist_shift(names);
        is_read = read_host(resources, shape, index, &next_bit, &allocation->hosts[index]);
    }
    if (names)
        slurm_hostlist_destroy(names);
    return is_read;
}

struct snug_allocation *read_job_hosts(const slurm_job_info_t *job, struct snug_error *error)
{
    const job_resources_t *const resources = job->job_resrcs;

    if (!resources || !resources->core_bitmap || !resources->cpus || !job->partition ||
        !(IS_JOB_RUNNING(job) || IS_JOB_SUSPENDED(job))) {
        snug_fail(error, "it is not running");
        return NULL;
    }

    struct snug_allocation *const allocation = snug_allocation_create(resources->nhosts);

    if (allocation) {
        allocation->partition = strdup(job->partition);
        allocation->tasks = job->num_tasks == NO_VAL ? 0 : job->num_tasks;
        allocation->cpus_per_task = job->cpus_per_task == NO_VAL16 ? 1 : job->cpus_per_task;
        if (allocation->partition && read_hosts(resources, allocation))
            return allocation;
    }
    snug_allocation_destroy(allocation);
    snug_fail(error, "its cores cannot be read from the controller's answer");
    return NULL;
}

enum { RETRY_SECONDS = 2 };

/* libslurm waits for a controller that is down, but gives up on one that goes down in mid-call. */
static int load_job(uint32_t job_id, time_t patience, job_info_msg_t **answer)
{
    const time_t deadline = time(NULL) + patience;

    for (int tries = 1;; tries++) {
        const int result = slurm_load_job(answer, job_id, SHOW_ALL | SHOW_DETAIL | SHOW_LOCAL);
        const bool has_waited = errno == SLURMCTLD_COMMUNICATIONS_CONNECTION_ERROR ||
                                errno == SLURM_PROTOCOL_SOCKET_IMPL_TIMEOUT;

        if (result == SLURM_SUCCESS || errno == ESLURM_INVALID_JOB_ID)
            return result;
        if (!has_waited && tries < 3)
            continue;
        if (time(NULL) >= deadline)
            return result;
        slurm_info("snug: the host file of job %u waits for the controller", job_id);
        sleep(RETRY_SECONDS);
    }
}

struct snug_allocation *load_job_hosts(uint32_t job_id, time_t patience, struct snug_error *error)
{
    struct snug_allocation *allocation = NULL;
    job_info_msg_t *answer = NULL;

    if (load_job(job_id, patience, &answer) != SLURM_SUCCESS) {
        snug_fail(error, "%s", slurm_strerror(errno));
    } else {
        snug_fail(error, "the controller does not know it");
        /* The id of an array or a heterogeneous job brings all its members. */
        for (uint32_t i = 0; i < answer->record_count && !allocation; i++) {
            if (answer->job_array[i].job_id == job_id)
                allocation = read_job_hosts(&answer->job_array[i], error);
        }
        free_loaded_jobs(answer);
    }
    if (!allocation)
        snug_fail_within(error, "cannot get the hosts of job %u", job_id);
    return allocation;
}

bool find_host(const char *host_list, const char *name, uint32_t *index, uint32_t *count)
{
    void *const hosts = slurm_hostlist_create(host_list);

    if (!hosts)
        return false;

    const int found = slurm_hostlist_find(hosts, name);

    *index = (uint32_t)found;
    *count = (uint32_t)slurm_hostlist_count(hosts);
    slurm_hostlist_destroy(hosts);
    return found >= 0;
}

bool uses_task_cgroup(const slurm_conf_t *cluster)
{
    return cluster->task_plugin && strstr(cluster->task_plugin, "cgroup");
}

bool constrains_cores(void *cgroup_conf)
{
    bool constrains = false;

    if (!cgroup_conf)
        return false;

    void *const cursor = slurm_list_iterator_create(cgroup_conf);

    for (const config_key_pair_t *pair; (pair = slurm_list_next(cursor));) {
        if (strcmp(pair->name, "ConstrainCores") == 0)
            constrains = pair->value && strcasecmp(pair->value, "yes") == 0;
    }
    slurm_list_iterator_destroy(cursor);
    return constrains;
}

bool ask_if_cores_are_confined(bool *is_confined, struct snug_error *error)
{
    slurm_conf_t *cluster = NULL;

    if (slurm_load_ctl_conf(0, &cluster) != SLURM_SUCCESS)
        return snug_fail(error, "cannot learn whether jobs run in cgroups: %s",
                         slurm_strerror(errno));
    *is_confined = uses_task_cgroup(cluster) && constrains_cores(cluster->cgroup_conf);
    slurm_free_ctl_conf(cluster);
    return true;
}
