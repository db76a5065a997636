/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Giving each task the share of a plan that is nearest to its GPUs. */
#ifndef SNUG_BIND_GPUS_H
#define SNUG_BIND_GPUS_H

#include <hwloc.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/bind/plan.h"
#include "common/error.h"
#include "common/layout/cores.h"

/* Bit n stands for the n-th GPU on the PCI bus, which is how Slurm numbers them. */
typedef uint64_t snug_gpu_set;

/* A list such as 0,2-3. */
bool snug_parse_gpus(const char *text, snug_gpu_set *gpus, struct snug_error *error);

/*
 * Reorders the shares. `visible` holds each task's GPUs; tasks that all see the same ones are
 * taken to share them out in order. Fails, leaving the plan as it was, if the machine lacks one.
 */
bool snug_plan_follow_gpus(struct snug_plan *plan, hwloc_topology_t machine,
                           const snug_gpu_set *visible, struct snug_error *error);

/* Whether the strategy leaves the order of the tasks to us. */
bool snug_may_follow_gpus(const struct snug_strategy *strategy);

#endif
