/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Counts a log that is still being written, in a time that depends only on what is new in it. */
#ifndef SNUG_REPORT_GROWING_LOG_H
#define SNUG_REPORT_GROWING_LOG_H

#include "tools/snug/report/totals.h"

/* A shorter log takes milliseconds, and is not worth a file in the cache. */
enum { SHORTEST_CACHED_LOG = 1 << 20 };

struct log_count {
    struct snug_totals totals;     /* only what `snug metrics` prints covers the whole file */
    uint64_t lines_read;           /* by this run */
    struct snug_error cache_fault; /* why the next run cannot go on from here; else empty */
};

/*
 * A last line without its end is left for the next run. A pipe or a gzipped file is read whole.
 * Release `count->totals` whether or not this fails.
 */
bool count_growing_log(const char *path, struct log_count *count, struct snug_error *error);

#endif
