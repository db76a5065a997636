/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the job would get on the idle partition. */
#ifndef SNUG_IDLE_H
#define SNUG_IDLE_H

#include "common/place/query.h"

/* 0 if it would not fit. */
uint32_t snug_fewest_nodes(const struct snug_query *query);

/*
 * The grant of the least node count from `least` to `most`, or NULL. If one count is granted, all
 * greater ones must be.
 */
const struct snug_grant *snug_grant_on_fewest(const struct snug_query *query,
                                              struct snug_what_if what_if, struct snug_offer offer,
                                              uint32_t least, uint32_t most);

/*
 * --mem and --gres are for each node, so a job on fewer nodes has less of them for each task. It
 * gets no more tasks on a node than Slurm would put on one if the partition were idle.
 */
bool snug_limits_tasks_per_node(const struct snug_query *query);

/* Whether that limit could change the plan. Finding the limit takes a call of the backend. */
bool snug_may_crowd_a_node(const struct snug_query *query, const struct snug_layout *plan);

/* The query with that limit in the job's shape. */
const struct snug_query *snug_with_tasks_per_node_limit(const struct snug_query *query);

/* For a rule that keeps room for free GPUs: whether the job can and must comply with it. */
bool snug_may_be_kept_from_room(const struct snug_query *query);

#endif
