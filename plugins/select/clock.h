/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A thread for what happens at a time rather than at a call from Slurm. It starts when it is first
 * needed, and sleeps for as long as there is nothing to do.
 */
#ifndef SNUG_SELECT_CLOCK_H
#define SNUG_SELECT_CLOCK_H

#include <stdbool.h>
#include <time.h>

/* Has Slurm schedule again then. */
void clock_wake_scheduler_at(time_t when);

/* `tick` runs under the job and node write locks, and returns whether it wants to run again. */
void clock_set_tick(bool (*tick)(void));

/* Runs the tick twice a second, from when the controller is in charge until it declines. */
void clock_start_ticking(void);

/* The caller must hold none of slurmctld's locks. */
void clock_stop(void);

#endif
