/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Giving each task the share of a plan that is nearest to its GPUs. */
#ifndef SNUG_BIND_GPUS_H
#define SNUG_BIND_GPUS_H

#include <hwloc.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/bind/plan.h"
#include "common/bind/sets.h"
#include "common/error.h"
#include "common/place/cores.h"

/* Bit n stands for the n-th GPU on the PCI bus, which is how Slurm numbers them. */
typedef uint64_t snug_gpu_set;

/* A list such as 0,2-3. */
bool snug_parse_gpus(const char *text, snug_gpu_set *gpus, struct snug_error *error);

struct snug_set_text snug_format_gpus(snug_gpu_set gpus);

/* A task's part of GPUs that the tasks share out in order. */
snug_gpu_set snug_part_of_gpus(snug_gpu_set all, uint32_t tasks, uint32_t task);

/* `visible` holds each task's GPUs. Tasks that all see the same ones are taken to share them out.
 */
snug_gpu_set snug_gpus_of_task(const snug_gpu_set *visible, uint32_t tasks, uint32_t task);

/* Reorders the shares. Fails, leaving the plan as it was, if the machine lacks one of the GPUs. */
bool snug_plan_follow_gpus(struct snug_plan *plan, hwloc_topology_t machine,
                           const snug_gpu_set *visible, struct snug_error *error);

#endif
