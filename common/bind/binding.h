/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether a step is bound on one host, left to Slurm, or refused. */
#ifndef SNUG_BIND_BINDING_H
#define SNUG_BIND_BINDING_H

#include <hwloc.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/bind/plan.h"
#include "common/bind/settings.h"
#include "common/bind/user_bind_options.h"
#include "common/error.h"

struct snug_step {
    enum snug_step_kind kind;
    struct snug_user_bind_options user_options;
    uint32_t tasks;
    /* On this host, both are `tasks` for a step of tasks, and the job's for a script or launcher.
     */
    uint32_t sharers; /* among which the cores are divided */
    uint32_t slots;   /* as mpirun counts them; 0 if unknown */
    uint32_t job_hosts;
    /* As Slurm counts them, which need not be the hardware's cores and CPUs. */
    uint32_t slurm_cores;
    uint32_t slurm_cpus;
    uint32_t cpus_per_task;
    /* Either may be NULL, and `load_error` then says why. Without a machine there are no CPUs. */
    hwloc_topology_t machine;
    hwloc_cpuset_t cpus;
    struct snug_error load_error;
};

enum snug_bind_outcome {
    SNUG_STEP_BOUND,
    SNUG_STEP_UNBOUND, /* the tasks stay where Slurm puts them */
    SNUG_STEP_REFUSED, /* the user's own request cannot be met */
};

struct snug_binding {
    enum snug_bind_outcome outcome;
    struct snug_plan *plan;   /* only with SNUG_STEP_BOUND; the caller destroys it */
    struct snug_error reason; /* otherwise */
    enum snug_membind membind;
    bool keeps_narrower_mask; /* that Slurm has given a task within its share */
};

struct snug_binding snug_decide_binding(const struct snug_step *step,
                                        const struct snug_spank_settings *settings);

/* If binding fails: the step is refused if the user asked for a strategy, or else runs unbound. */
enum snug_bind_outcome snug_outcome_of_failure(const struct snug_spank_settings *settings);

/*
 * False where `mems` covers all of several NUMA nodes: preferring them all would have no effect
 * but to disable the kernel's automatic NUMA balancing.
 */
bool snug_needs_memory_policy(hwloc_topology_t machine, hwloc_const_nodeset_t mems,
                              enum snug_membind membind);

/*
 * The count for the thread variables of a task that runs on `mask`, or 0 to set none. `share` is
 * its part of the plan, or NULL.
 */
uint32_t snug_decide_threads(const struct snug_step *step,
                             const struct snug_spank_settings *settings,
                             const struct snug_task_share *share, hwloc_const_cpuset_t mask);

#endif
