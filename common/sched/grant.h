/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Has the backend start the job now in snug's layout, at no higher bill than in Slurm's own. */
#ifndef SNUG_GRANT_H
#define SNUG_GRANT_H

#include "common/place/query.h"

/* Each returns NULL if the backend refuses. */

/* Whatever it costs. */
const struct snug_grant *snug_grant_layout(const struct snug_query *query,
                                           struct snug_what_if what_if,
                                           const struct snug_layout *layout);

/* `grant`, which follows `plan` and may be NULL, unless Slurm's choice among `nodes` is cheaper. */
const struct snug_grant *snug_unless_slurm_does_better(const struct snug_grant *grant,
                                                       const snug_bits *nodes,
                                                       const struct snug_layout *plan);

/* Whether the nodes of Slurm's own choice must stay. */
static inline bool snug_slurm_picks_by_topology(const struct snug_query *query)
{
    return query->job.has_foreign_topology || query->cluster->is_dragonfly;
}

/* For when the plan was wrong or cost more: fewer nodes than Slurm's, or its nodes more evenly. */
const struct snug_grant *snug_better_slurms_choice(const struct snug_grant *slurms);

#endif
