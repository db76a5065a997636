/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The part of `snug report` on lent GPUs. */
#ifndef SNUG_REPORT_LOANS_H
#define SNUG_REPORT_LOANS_H

#include <jansson.h>

#include "tools/snug/report/totals.h"

void print_past_loans(const struct snug_loan_totals *totals);
json_t *past_loans_as_json(const struct snug_loan_totals *totals);

#endif
