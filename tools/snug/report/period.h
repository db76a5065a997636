/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The values of --since and --until. */
#ifndef SNUG_REPORT_PERIOD_H
#define SNUG_REPORT_PERIOD_H

#include "tools/snug/report/totals.h"

/* Writes it as the log's times are. A day or a minute gives its first second, or its last. */
bool read_end_of_period(const char *text, bool is_last, char stamp[SNUG_STAMP_SIZE],
                        struct snug_error *error);

#endif
