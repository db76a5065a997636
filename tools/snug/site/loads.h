/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What each node of the running cluster carries, counted as the select plugin counts it. */
#ifndef SNUG_LOADS_H
#define SNUG_LOADS_H

#include <hwloc.h>

#include "common/cluster/suspension.h"
#include "tools/snug/site/controller.h"
#include "tools/snug/sums.h"

struct node_load {
    char *name; /* NULL for a node that the user may not see */
    const node_info_t *node;
    struct snug_settings settings;
    struct snug_node_limits limits;
    struct {
        uint32_t *items; /* places in `loads.partitions` */
        size_t count;
    } partitions;
    uint32_t jobs; /* that count toward the cap */
    uint32_t cap;  /* the lowest cap of those jobs; without jobs, the highest of its partitions */
    uint32_t suspended;
    uint64_t suspended_memory;
    uint32_t busy_cpus;
    struct client_alloc alloc; /* by the node's own record */
    uint64_t
        shared_gpus; /* see gres_shared_gpu(); only the select plugin keeps those from others */
    struct {
        const job_info_t **items;
        size_t count;
    } job_list;
    hwloc_bitmap_t kept_cores; /* victims' cores that no job runs on; NULL without victims */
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
/* Without asking for the jobs, so that `jobs` is NULL and nodes seem to have none. */
bool loads_measure_nodes(const struct controller *controller, struct loads *loads,
                         struct snug_error *error);
void loads_release(struct loads *loads);

/* NULL if there is none. A `name` of NULL is the default partition's. */
const partition_info_t *partition_called(const struct loads *loads, const char *name);
bool is_in_partition(const struct loads *loads, const struct node_load *load,
                     const partition_info_t *partition);
/* Whether a job is eligible to start there. */
bool has_waiting_jobs(const struct loads *loads, const char *partition);

/* The cap of a job with these settings, if its user asks for none. */
uint32_t cap_of(const struct snug_settings *job, const struct node_load *load);

bool takes_jobs(const struct node_load *load);
uint32_t idle_cores_kept(const struct node_load *load);
uint32_t cpus_of_core(const node_info_t *node);
uint32_t free_cpus(const struct node_load *load);

/* An empty `type` stands for all. A GPU that shards or MPS have in use is not free. */
uint32_t gpus_of_node(const struct node_load *load, const char *type);
uint32_t free_gpus(const struct node_load *load, const char *type);
uint32_t stranded_gpus(const struct node_load *load);

#endif
