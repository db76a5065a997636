/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A replay's results as a table and as JSON. */
#ifndef SNUG_REPLAY_TABLE_H
#define SNUG_REPLAY_TABLE_H

#include <stdio.h>

#include "tools/snug/replay/figures.h"

/* The records that were skipped or mended, one line for each cause. */
void print_remarks(FILE *stream, const char *prefix, const struct snug_trace *trace);

void print_comparison(const struct comparison *comparison);
json_t *remarks_as_json(const struct snug_trace *trace, bool are_skipped);
json_t *comparison_as_json(const struct comparison *comparison);

/* A line for each, after `prefix`. */
void print_assumptions(FILE *stream, const char *prefix, const struct scenario *scenario);

#endif
