/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Slurm tells a task its GPUs only after the fork, yet the tasks of a host must agree on who gets
 * which cores. So each writes its GPUs to shared memory, and waits until all others have.
 */
#ifndef SNUG_SPANK_GPU_BARRIER_H
#define SNUG_SPANK_GPU_BARRIER_H

#include <stdint.h>

#include "common/bind/gpus.h"

struct gpu_barrier;

/* Before the fork. NULL if there is no memory. */
struct gpu_barrier *gpu_barrier_create(uint32_t tasks);
void gpu_barrier_destroy(struct gpu_barrier *barrier);

/*
 * In each task. Waits a few seconds at most for the rest. Either all tasks get everyone's GPUs,
 * or all get NULL.
 */
const snug_gpu_set *gpu_barrier_wait(struct gpu_barrier *barrier, uint32_t task, snug_gpu_set gpus);

#endif
