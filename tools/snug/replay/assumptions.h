/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How far a replay can be trusted: what it has assumed, and what really happened. */
#ifndef SNUG_REPLAY_ASSUMPTIONS_H
#define SNUG_REPLAY_ASSUMPTIONS_H

#include "tools/snug/replay/figures.h"

/* An array of sentences that are safe to print. */
json_t *list_assumptions(const struct scenario *scenario);

/* Those figures that the trace's start times and node counts give; the others are NAN. */
void measure_reality(const struct scenario *scenario, double figures[FIGURES]);

#endif
