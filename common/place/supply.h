/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What one node has free for the job, under a what-if and the rules. */
#ifndef SNUG_SUPPLY_H
#define SNUG_SUPPLY_H

#include "common/place/query.h"

struct snug_use snug_use_of(const struct snug_query *query, struct snug_what_if what_if,
                            const struct snug_alloc *alloc);

/* Whether the counts of a node without a victim give its supply, so that its jobs need no look. */
bool snug_can_use_node_totals(const struct snug_query *query);

struct snug_supply snug_free_supply(const struct snug_query *query, struct snug_what_if what_if,
                                    uint32_t node);

/* A bit for each of a node's GPUs. */
struct snug_gpu_use {
    uint64_t any;
    uint64_t shared; /* by shards or MPS */
};

struct snug_gpu_use snug_gpus_in_use(const struct snug_query *query, struct snug_what_if what_if,
                                     uint32_t node);

/* How many tasks the node can take. `supply` is its free one. */
uint32_t snug_room_on(const struct snug_query *query, struct snug_what_if what_if, uint32_t node,
                      const struct snug_supply *supply);

/* Sets the cores that no job or reservation keeps from the job. */
void snug_find_free_cores(const struct snug_query *query, struct snug_what_if what_if,
                          uint32_t node, snug_bits *cores);

/* Those of a running job's cores that the job could be given if that one were displaced. */
uint32_t snug_cores_freed_by(const struct snug_query *query, struct snug_what_if what_if,
                             const struct snug_alloc *alloc);

bool snug_rules_limit_room(const struct snug_query *query, struct snug_what_if what_if);

/* How many of the node's free cores the rules keep from the job. */
uint32_t snug_cores_kept(const struct snug_query *query, struct snug_what_if what_if,
                         uint32_t node);

/* Which they are. False, and `kept` is unchanged, if there is none. */
bool snug_find_kept_cores(const struct snug_query *query, struct snug_what_if what_if,
                          uint32_t node, snug_bits *kept);

#endif
