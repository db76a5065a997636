/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Slurm tells a task its GPUs only after the fork, yet the tasks of a host must agree on who gets
 * which cores. So each enters its GPUs in a roll in shared memory, and reads the others'.
 */
#ifndef SNUG_SPANK_GPU_ROLL_H
#define SNUG_SPANK_GPU_ROLL_H

#include <stdint.h>

#include "common/bind/gpus.h"

struct gpu_roll;

/* Before the fork. NULL if there is no memory. */
struct gpu_roll *gpu_roll_create(uint32_t tasks);
void gpu_roll_destroy(struct gpu_roll *roll);

/*
 * In each task. Waits a few seconds at most for the rest. Either all tasks get everyone's GPUs,
 * or all get NULL.
 */
const snug_gpu_set *gpu_roll_enter(struct gpu_roll *roll, uint32_t task, snug_gpu_set gpus);

#endif
