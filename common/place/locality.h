/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Describes a node's free cores and GPUs, and a job's share of it, to the choice of cores. */
#ifndef SNUG_LOCALITY_H
#define SNUG_LOCALITY_H

#include "common/place/cores.h"
#include "common/place/query.h"

/* Whether it matters where the free cores lie, to snug or to Slurm. */
bool snug_has_choice_of_cores(const struct snug_query *query);
bool snug_chooses_cores(const struct snug_query *query);

/* `free_cores` is filled in, and becomes the supply's. */
void snug_describe_cores(const struct snug_query *query, struct snug_what_if what_if, uint32_t node,
                         snug_bits *free_cores, struct snug_core_supply *supply);

/* Of the job's type, with both GPUs on one socket. */
uint32_t snug_free_gpu_pairs(const struct snug_query *query, uint32_t node);

/* How many of `tasks` meet the what-if's preference on the node, whose free supply is given. */
uint32_t snug_preferred_room(const struct snug_query *query, struct snug_what_if what_if,
                             uint32_t node, struct snug_supply supply, uint32_t tasks);

void snug_choose_cores_for(const struct snug_query *query, struct snug_what_if what_if,
                           const struct snug_share *share, snug_bits *chosen);

/* False if any cores for so many CPUs are as good as any others, so that they need no look. */
bool snug_may_improve_cores(const struct snug_query *query, const struct snug_share *share,
                            uint32_t cpus);

/* Replaces the cores that the backend has `given` the job, if there are better ones. */
bool snug_improve_cores(const struct snug_query *query, struct snug_what_if what_if,
                        const struct snug_share *share, uint32_t gpus, snug_bits *given);

#endif
