/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which CPUs and memory each task of a step gets on one host. */
#ifndef SNUG_BIND_PLAN_H
#define SNUG_BIND_PLAN_H

#include <hwloc.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/bind/distribution.h"
#include "common/bind/strategy.h"
#include "common/error.h"

/* The most that Slurm starts on one host. */
#define SNUG_MOST_TASKS 65535

struct snug_bind_request {
    const struct snug_strategy *strategy;
    hwloc_const_cpuset_t cpus; /* the step's */
    uint32_t tasks;
    uint32_t cpus_per_task;    /* 0 counts as 1 */
    uint32_t threads_per_core; /* the most CPUs to use in a core; 0 for all */
    bool thread_per_cpu;       /* count a thread for each CPU, not for each core */
    uint32_t threads;          /* that each task is known to run, or 0 */
    enum snug_socket_distribution
        distribution; /* applies where the strategy follows the hardware */
};

/* Neither set is empty, and `cpus` lies within the step's. */
struct snug_task_share {
    hwloc_cpuset_t cpus;
    hwloc_nodeset_t mems;
    uint32_t threads;
};

struct snug_plan {
    uint32_t tasks;
    struct snug_task_share shares[];
};

/* NULL if the request cannot be met. The plan does not refer to `machine` or `request`. */
struct snug_plan *snug_plan_create(hwloc_topology_t machine,
                                   const struct snug_bind_request *request,
                                   struct snug_error *error);
void snug_plan_destroy(struct snug_plan *plan);

/* How many threads keep `cpus` busy. */
uint32_t snug_count_threads(hwloc_topology_t machine, hwloc_const_cpuset_t cpus,
                            bool thread_per_cpu);

#endif
