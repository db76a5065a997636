/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The part of `snug report` on the usage findings in slurmd's logs. */
#ifndef SNUG_REPORT_WASTE_H
#define SNUG_REPORT_WASTE_H

#include <jansson.h>

#include "tools/snug/report/totals.h"

void print_waste(const struct snug_totals *totals);
json_t *waste_as_json(const struct snug_totals *totals);

#endif
