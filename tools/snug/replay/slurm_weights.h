/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The order in which slurmctld has cons_tres take nodes: by their power state and their Weight. */
#ifndef SNUG_REPLAY_SLURM_WEIGHTS_H
#define SNUG_REPLAY_SLURM_WEIGHTS_H

#include "common/place/survey.h"

struct weighed_survey {
    struct snug_survey survey; /* the nodes of each run weigh the same */
    const uint64_t *weights;   /* by run */
};

struct weighed_survey weigh_as_slurm(const struct snug_query *query,
                                     const struct snug_survey *survey);

#endif
