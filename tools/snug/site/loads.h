/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What each node of the running cluster carries, counted as the select plugin counts it. */
#ifndef SNUG_LOADS_H
#define SNUG_LOADS_H

#include <hwloc.h>

#include "common/sched/suspension.h"
#include "tools/snug/site/controller.h"
#include "tools/snug/sums.h"

struct node_load {
    char *name; /* NULL for a node that the user may not see */
    const node_info_t *node;
    struct snug_settings settings;
    struct snug_node_limits limits;
    uint32_t jobs; /* that take up a place under the cap */
    uint32_t cap;  /* the tightest of those jobs'; with none, the loosest of its partitions' */
    uint32_t suspended;
    uint64_t suspended_memory;
    uint32_t busy_cpus;
    struct {
        const job_info_t **items;
        size_t count;
    } job_list;
    hwloc_bitmap_t kept_cores; /* for snug's victims, and idle; NULL if there is no victim */
    time_t kept_since;         /* the last suspension */
};

struct loads {
    const struct snug_conf *policy;
    node_info_msg_t *message;
    partition_info_msg_t *partitions;
    job_info_msg_t *jobs;
    struct node_load *nodes; /* by Slurm's index */
    size_t count;
    struct sums seconds_waiting; /* of the eligible pending jobs, by QOS */
};

/* `*loads` starts as zero, and needs releasing in any case. */
bool loads_measure(const struct controller *controller, struct loads *loads,
                   struct snug_error *error);
void loads_release(struct loads *loads);

/* NULL if there is none. A `name` of NULL is the default partition's. */
const partition_info_t *partition_called(const struct loads *loads, const char *name);
bool partition_has_node(const partition_info_t *partition, size_t index);
bool has_waiting_jobs(const struct loads *loads, const char *partition);

/* The cap of a job with these settings, if its user asks for none. */
uint32_t cap_of(const struct snug_settings *job, const struct node_load *load);

bool takes_jobs(const struct node_load *load);
uint32_t idle_cores_kept(const struct node_load *load);
uint32_t free_cpus(const struct node_load *load);
uint32_t gpus_of_node(const struct node_load *load);
uint32_t free_gpus(const struct node_load *load);
uint32_t stranded_gpus(const struct node_load *load);

#endif
