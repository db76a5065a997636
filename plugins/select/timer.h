/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A thread for what happens at a time rather than at a call from Slurm. It starts when it is first
 * needed, and sleeps for as long as there is nothing to do.
 */
#ifndef SNUG_SELECT_TIMER_H
#define SNUG_SELECT_TIMER_H

#include <time.h>

/*
 * `work` runs under the scheduler's locks, while the controller is in charge, and at most four
 * times a second. It returns when it next wants to run, or SNUG_NEVER.
 */
void timer_set_work(time_t (*work)(void));

/* Has the work run then at the latest. `when` may be past, or SNUG_NEVER. */
void timer_wake_at(time_t when);

/* The caller must hold none of slurmctld's locks. */
void timer_stop(void);

#endif
