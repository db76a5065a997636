/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A thread for what happens at a time rather than at a call from Slurm. It starts when needed. */
#ifndef SNUG_SELECT_CLOCK_H
#define SNUG_SELECT_CLOCK_H

#include <time.h>

/* Has Slurm schedule again then, or earlier if another job has asked for that. */
void clock_wake_scheduler_at(time_t when);

/* The caller must hold none of slurmctld's locks. */
void clock_stop(void);

#endif
