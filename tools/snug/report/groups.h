/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The parts of `snug report` that tell whom the decisions concerned, and when. */
#ifndef SNUG_REPORT_GROUPS_H
#define SNUG_REPORT_GROUPS_H

#include <jansson.h>

#include "tools/snug/report/totals.h"

/* As --by has them, NULL-terminated. */
extern const char *const grouping_names[];

/* A user's name in place of the number. NULL for an empty one. */
const char *name_of_group(enum grouping grouping, const char *logged);

void print_groups(const struct snug_totals *totals, enum grouping grouping);
json_t *groups_as_json(const struct snug_totals *totals);

/* Sorts the story. */
void print_story(struct snug_totals *totals);
json_t *story_as_json(struct snug_totals *totals);

#endif
