/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A job's request, whether it is a submission, a record, or a record with an update applied.
 * Slurm has several ways to say "not given"; here it is always 0 or NULL.
 */
#ifndef SNUG_CONTROLLER_JOB_VIEW_H
#define SNUG_CONTROLLER_JOB_VIEW_H

#include "common/place/job_shape.h"
#include "plugins/compat/controller.h"

struct job_view {
    uint32_t tasks;
    uint32_t cpus;
    uint32_t recorded_tasks; /* a record's num_tasks, which serves only as a check of `cpus` */
    uint32_t min_nodes;
    uint32_t max_nodes;
    uint32_t cpus_per_task;
    uint32_t cpus_per_node;
    uint32_t tasks_per_node;
    uint32_t tasks_per_socket;
    uint32_t tasks_per_core;
    uint32_t tasks_per_gpu;
    uint32_t sockets_per_node;
    uint32_t cores_per_socket;
    uint32_t threads_per_core;
    uint32_t distribution;
    uint32_t switches;
    uint32_t overcommit;
    uint32_t contiguous;
    bool any_tasks_per_core; /* --hint=multithread, which overrides CR_ONE_TASK_PER_CORE */
    bool whole_nodes;
    bool spreads;
    bool uses_min_nodes;
    bool lists_node_counts;
    bool lacks_task_count; /* a record of a job without -n */
    bool has_memory;
    uint64_t memory; /* with Slurm's MEM_PER_CPU flag */
    const char *required_nodes;
    const char *features;
    const char *gres_per_node;
    const char *gres_per_socket;
};

struct job_view view_of_record(const job_record_t *job);

/* Applies what a submission or an update gives. Returns whether it gives anything. */
bool view_apply(struct job_view *view, const job_desc_msg_t *request);

/* The GRES in the demand are left for the caller to fill in. */
struct snug_job_shape shape_of(const struct job_view *view, const part_record_t *partition,
                               enum snug_style style);

/* Whether OverSubscribe lets jobs there share a core. */
bool shares_cores(const part_record_t *partition);

/* Through its partition, or through gang scheduling. */
bool may_share_cores(const job_record_t *job);

/* The CR_* flags that hold in a partition. */
uint16_t consumables_in(const part_record_t *partition);

#endif
