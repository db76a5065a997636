/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Divides a job's GPUs and cores among a node's sockets. cons_tres gives a job the lowest free GPUs
 * of the sockets on which it has cores, so the cores decide the GPUs.
 */
#ifndef SNUG_GPU_SOCKETS_H
#define SNUG_GPU_SOCKETS_H

#include "common/place/core_supply.h"

/* A socket with GPUs, or several sockets where gres.conf puts a GPU beside them all. */
struct gpu_socket {
    uint32_t first_core;
    uint32_t end_core;
    uint32_t all_gpus;
    uint32_t free_gpus; /* after the job has taken its own, like the free cores */
    uint32_t free_cores;
    uint32_t gpus; /* the job's */
    uint32_t cores;
};

struct gpu_sockets {
    struct gpu_socket items[SNUG_MOST_GPUS];
    uint32_t count;
    bool are_local;    /* as far as they could be on an idle node */
    bool splits_tasks; /* so that each of a task's GPUs has some of its cores */
};

void gpu_sockets_divide(const struct snug_core_supply *supply, struct snug_core_demand demand,
                        struct gpu_sockets *sockets);

/* Whether one socket has as many GPUs as a task uses. */
bool gpu_sockets_hold_a_task(const struct gpu_sockets *sockets, struct snug_core_demand demand);

struct range {
    uint32_t first;
    uint32_t end;
};

/* The cores of the sockets that the GPU lies beside. */
struct range gpu_sockets_beside(const struct snug_core_supply *supply, const struct snug_gpu *gpu);

/* The cores of one task, or 1 where tasks share cores. */
static inline uint32_t cores_per_task(struct snug_core_demand demand)
{
    return demand.cores % demand.tasks ? 1 : demand.cores / demand.tasks;
}

#endif
