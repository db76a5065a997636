/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A task's thread variables, and those of the MPI ranks that it may start. */
#ifndef SNUG_SPANK_THREAD_COUNT_H
#define SNUG_SPANK_THREAD_COUNT_H

#include "plugins/spank/step.h"

/* In a task, once it is bound. `share` is its part of the step's plan, or NULL. */
void set_thread_count(spank_t spank, const struct step *step, const struct snug_task_share *share);

#endif
