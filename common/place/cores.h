/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Chooses a job's cores on one node: beside its GPUs, each task within one cache, NUMA node and
 * socket, and in the fullest of those that have room, so that the others stay whole. Several
 * tasks keep Slurm's balance over the sockets, which gives them every memory channel.
 */
#ifndef SNUG_CORES_H
#define SNUG_CORES_H

#include "common/place/core_supply.h"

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
