/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What each task does for itself, as the user, between Slurm's own binding and the exec. */
#ifndef SNUG_SPANK_TASK_H
#define SNUG_SPANK_TASK_H

#include <slurm/spank.h>

#include "plugins/spank/step.h"

/* Ends the calling process if the user's own request cannot be met. */
void start_task(spank_t spank, struct step *step);

#endif
