/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How many of a job's tasks a node can take. This is an estimate by which to shortlist nodes:
 * cons_tres knows further rules, and has the last word.
 */
#ifndef SNUG_ROOM_H
#define SNUG_ROOM_H

#include <stdbool.h>
#include <stdint.h>

#define SNUG_MEMORY_NOT_SCHEDULED UINT64_MAX

/* What a job needs on any node. Zero means that it has no such need. Memory is in megabytes. */
struct snug_demand {
    uint32_t cpus_per_task; /* at least 1 */
    uint32_t threads_per_core;
    uint32_t tasks_per_node;
    uint32_t tasks_per_socket;
    uint32_t most_tasks_per_node; /* by snug's own rule */
    uint32_t cpus_per_node;
    bool whole_node;
    bool all_memory;
    bool is_billed_by_thread; /* as under CR_CPU */
    uint64_t memory_per_node;
    uint64_t memory_per_cpu;
    /* Of its GPUs, or if it wants none, of its first GRES. */
    bool gres_is_gpu;
    bool gres_is_share; /* of a GPU, as shards and MPS are */
    uint64_t gres_per_node;
    uint64_t gres_per_task;
    uint64_t gres_per_job;
    uint32_t job_tasks; /* among which `gres_per_job` are divided */
    uint32_t cpus_per_gres;
    uint64_t memory_per_gres;
};

/* What one node has free. `gres` is of the kind that the job asks for. */
struct snug_supply {
    uint32_t cores;
    uint32_t all_cores;
    uint32_t threads;   /* CPUs that Slurm counts for a core */
    uint32_t most_cpus; /* that the partition allows here; 0 for no limit */
    uint64_t memory;
    uint64_t all_memory;
    uint64_t gres;
    uint32_t gpus;          /* of any type */
    uint32_t cores_per_gpu; /* that are kept for each of them */
    uint32_t memory_per_gpu;
};

uint32_t snug_room(const struct snug_demand *demand, const struct snug_supply *supply);

/* How many of a core's `threads` CPUs the job may use. */
uint32_t snug_cpus_per_core(const struct snug_demand *demand, uint32_t threads);

/* The cores that so many tasks occupy on a node with `threads` CPUs a core. */
uint32_t snug_cores_for(const struct snug_demand *demand, uint32_t tasks, uint32_t threads);

/* What so many tasks take on this node, with the cores that their GPUs and --mincpus add. */
uint32_t snug_cores_on_node(const struct snug_demand *demand, const struct snug_supply *supply,
                            uint32_t tasks);
uint64_t snug_memory_on_node(const struct snug_demand *demand, const struct snug_supply *supply,
                             uint32_t tasks);
uint32_t snug_gpus_on_node(const struct snug_demand *demand, const struct snug_supply *supply,
                           uint32_t tasks);

/* The free GPUs that are no longer so with the job there. A share counts as one. */
uint32_t snug_free_gpus_taken(const struct snug_demand *demand, const struct snug_supply *supply,
                              uint32_t tasks);

/* The free cores that CoresPerGPU leaves to a job that takes so many GPUs. */
uint32_t snug_cores_not_kept(const struct snug_supply *supply, uint32_t gpus);

/* One core's part of the node's memory. */
uint64_t snug_memory_of_a_core(const struct snug_supply *supply);

/* The free GPUs for which not even one core is left, or one core's part of the memory. */
uint32_t snug_gpus_stranded_in(const struct snug_supply *supply);

#endif
