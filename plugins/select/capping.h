/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which nodes the jobs-per-node caps close to a job, and until when. */
#ifndef SNUG_SELECT_CAPPING_H
#define SNUG_SELECT_CAPPING_H

#include "common/text.h"
#include "plugins/select/attempt.h"
#include "plugins/select/job_set.h"
#include "plugins/select/residents.h"

uint32_t own_cap(const struct attempt *attempt, const node_record_t *node);
uint32_t residents_cap(const struct attempt *attempt, const struct resident *resident);

/* In all of these, the attempt's yielding jobs and those in `absent`, or NULL, do not count. */

struct occupancy {
    uint32_t jobs;
    uint32_t cap; /* the tightest of the job's own and the residents' */
};

struct occupancy occupancy_of(const struct attempt *attempt, const node_record_t *node,
                              const struct job_set *absent);

/* The offered nodes that the job may join now. The caller frees the map. */
bitstr_t *open_nodes(const struct attempt *attempt, const struct job_set *absent);

/* When a closed node is expected to open. Always after now. */
time_t node_opens_at(const struct attempt *attempt, const node_record_t *node,
                     const struct job_set *absent);

/* Whether caps keep the job from starting anywhere now. Then gives the reason. */
bool caps_hold_back(const struct attempt *attempt, struct snug_text *reason);

#endif
