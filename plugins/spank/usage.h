/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Has a step measured, and tells its user and slurmd's log what was found. */
#ifndef SNUG_SPANK_USAGE_H
#define SNUG_SPANK_USAGE_H

#include "plugins/spank/step.h"

/* In srun, since SPANK does not tell a node of --overlap or --pty. */
void note_options_for_usage(void);

/* In slurmstepd, once the step is prepared. */
void start_measuring(spank_t spank, const struct step *step);

/* After each task. The last one's is the last hook in which the step's output is open. */
void count_ended_task(spank_t spank, const struct step *step);

#endif
