/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One node's free cores and GPUs, and what a job needs of them. */
#ifndef SNUG_CORE_SUPPLY_H
#define SNUG_CORE_SUPPLY_H

#include "common/cluster/bits.h"
#include "common/cluster/topology.h"

struct snug_core_supply {
    uint32_t core_count;
    uint32_t domain_cores[SNUG_LEVELS]; /* ascending; each divides the next, and may equal it */
    snug_bits *free;
    bool deals_tasks; /* Slurm gives tasks of one core to the sockets in turn */
    uint32_t gpu_count;
    struct snug_gpu gpus[SNUG_MOST_GPUS];
};

struct snug_core_demand {
    uint32_t tasks;
    uint32_t cores; /* for all of them */
    uint32_t gpus;
};

#endif
