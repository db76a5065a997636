/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Goes from event to event, and calls the scheduler at each. */
#ifndef SNUG_REPLAY_SIMULATE_H
#define SNUG_REPLAY_SIMULATE_H

#include <stdio.h>

#include "tools/snug/replay/figures.h"

/* `progress` is told the share of the jobs that have ended. `log` may be NULL. */
void simulate(const struct scenario *scenario, enum policy policy, FILE *log,
              void (*progress)(enum policy policy, double share), struct result *result);
void hide_progress(enum policy policy, double share);

#endif
