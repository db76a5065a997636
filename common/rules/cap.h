/* SPDX-License-Identifier: GPL-2.0-or-later */
/* JobsPerNode: a job joins a node only if its own cap and those of the jobs there allow. */
#ifndef SNUG_CAP_H
#define SNUG_CAP_H

#include "common/place/query.h"

/*
 * A job's cap on one node, or SNUG_UNLIMITED. `asked` is its --snug-jobs-per-node or
 * SNUG_UNLIMITED; it can only tighten, and counts only where the settings allow it.
 */
uint32_t snug_cap_for(const struct snug_settings *job, const struct snug_settings *node,
                      uint32_t asked);

/* Whether a job under a cap of 1 is given the node's other cores. */
bool snug_cap_fills(const struct snug_settings *job, const struct snug_settings *node);

/* The job's own cap on the node. */
uint32_t snug_own_cap(const struct snug_query *query, uint32_t node);

/* Whether FillNode gives the job the node's other cores. */
bool snug_fills_node(const struct snug_query *query, uint32_t node);

/* As far as it binds the job. */
uint32_t snug_cap_of_alloc(const struct snug_query *query, const struct snug_alloc *alloc);

struct snug_occupancy {
    uint32_t jobs;
    uint32_t cap; /* the tightest of the job's own and those jobs' */
};

struct snug_occupancy snug_occupancy_of(const struct snug_query *query, struct snug_what_if what_if,
                                        uint32_t node);

#endif
