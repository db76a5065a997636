/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The part of `snug report` on what suspension costs and buys. */
#ifndef SNUG_REPORT_COSTS_H
#define SNUG_REPORT_COSTS_H

#include <jansson.h>

#include "tools/snug/report/totals.h"

/* Of seconds by QOS. `snug status` shows them alike. */
void print_waits(const char *title, const struct sums *waits);
json_t *waits_as_json(const struct sums *waits);

void print_costs(const struct snug_totals *totals);
void print_advised_costs(const struct snug_totals *totals);
void add_costs_to_json(const struct snug_totals *totals, json_t *enforced, json_t *advised);

#endif
