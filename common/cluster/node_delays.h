/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How long a node may take over a suspension or a resume that it has acknowledged. */
#ifndef SNUG_NODE_DELAYS_H
#define SNUG_NODE_DELAYS_H

#include <stdint.h>

/* slurmd may hold a message for a quarter of a minute, besides its time to stop a job. */
enum { SNUG_LONGEST_HOLD_SECONDS = 18 };

/* suspend_grace_time, but no less than its default. `preempt_parameters` may be NULL. */
uint32_t snug_seconds_to_stop(const char *preempt_parameters);

#endif
