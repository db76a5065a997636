/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Chooses a job's cores on one node: beside its GPUs, each task within one cache, NUMA node and
 * socket, and in the fullest of those that have room, so that the others stay whole.
 */
#ifndef SNUG_LAYOUT_CORES_H
#define SNUG_LAYOUT_CORES_H

#include "common/cluster/bits.h"

#define SNUG_MOST_GPUS 64

/* A domain is a run of cores that share an L3 cache, a NUMA node or a socket. */
enum { SNUG_SOCKET_LEVEL = 2, SNUG_LEVELS };

struct snug_gpu {
    uint32_t first_core; /* of those beside it */
    uint32_t end_core;
    bool is_free;
};

struct snug_core_supply {
    uint32_t core_count;
    uint32_t domain_cores[SNUG_LEVELS]; /* ascending; each divides the next, and may equal it */
    snug_bits *free;
    uint32_t gpu_count;
    struct snug_gpu gpus[SNUG_MOST_GPUS];
};

struct snug_core_demand {
    uint32_t tasks;
    uint32_t cores; /* for all of them */
    uint32_t gpus;
};

/* Moves the job's cores from `supply->free` to `chosen`, as far as there are any. */
void snug_choose_cores(struct snug_core_supply *supply, struct snug_core_demand demand,
                       snug_bits *chosen);

/*
 * Whether each task can have its cores beside its GPUs, and within the smallest domain from
 * `level` up that is large enough for it.
 */
bool snug_has_local_cores(const struct snug_core_supply *supply, struct snug_core_demand demand,
                          uint32_t level);

/* Whether `chosen` is better than `given` for this job or for later ones. */
bool snug_are_better_cores(const struct snug_core_supply *supply, struct snug_core_demand demand,
                           const snug_bits *chosen, const snug_bits *given);

/* The tasks that lie across sockets on `cores`, although one would hold their cores and GPUs. */
uint32_t snug_split_tasks(const struct snug_core_supply *supply, struct snug_core_demand demand,
                          const snug_bits *cores);

#endif
