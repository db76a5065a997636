/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * When and where a job will start, for backfill, `squeue --start` and `sbatch --test-only`. The
 * timeline gives the first moment with room, and the backend confirms the plan for that moment.
 * If it does not, or if Slurm lays the job out, it searches the nodes that are open by then.
 */
#ifndef SNUG_ESTIMATE_H
#define SNUG_ESTIMATE_H

#include "common/place/query.h"

struct snug_estimate {
    time_t start; /* or SNUG_NEVER */
    const snug_bits *nodes;
};

/* `retry_at` is brought forward to when the first guard of a victim runs out. */
struct snug_estimate snug_estimate_start(const struct snug_query *query,
                                         struct snug_what_if what_if, bool waits_for_patience,
                                         time_t *retry_at);

#endif
