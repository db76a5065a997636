/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The nodes that plain cons_tres would give a job. */
#ifndef SNUG_REPLAY_SLURM_CHOICE_H
#define SNUG_REPLAY_SLURM_CHOICE_H

#include "common/place/query.h"

/* Empty if the job does not fit. */
struct snug_layout choose_as_slurm(const struct snug_query *query, struct snug_what_if what_if,
                                   const struct snug_offer *offer);

#endif
