/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Dates as sacct prints them, and as spreadsheets and data frames save them again. */
#ifndef SNUG_TRACE_DATES_H
#define SNUG_TRACE_DATES_H

#include <stdbool.h>

/* What a file's dates have shown so far. Starts as zero but for `format`. */
struct date_style {
    const char *format; /* strptime's, "days" for a spreadsheet's day numbers, or NULL */
    enum { ORDER_UNKNOWN, DAY_FIRST, MONTH_FIRST } order;
    enum { UNIT_UNKNOWN, UNIT_SECONDS, UNIT_DAYS } unit;
};

enum date_outcome { DATE_READ, DATE_AMBIGUOUS, DATE_UNKNOWN };

/* As UTC, unless it names a zone. An ambiguous date may become readable through a later one. */
enum date_outcome read_date(struct date_style *style, const char *text, double *seconds);

/* A number of days such as 0.0625, with a point or a comma. */
bool read_days(const char *text, double *seconds);

#endif
