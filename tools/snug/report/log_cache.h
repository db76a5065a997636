/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Remembers how much of a log `snug metrics` has counted, so that the next run reads only the rest.
 * It is only a cache: with or without it, the counters are those of the whole file.
 */
#ifndef SNUG_REPORT_LOG_CACHE_H
#define SNUG_REPORT_LOG_CACHE_H

#include "tools/snug/lines.h"
#include "tools/snug/report/totals.h"

/* Tells a log that has only grown since from one that was replaced or truncated. */
struct log_mark {
    struct line_position position;
    uint64_t inode;
    uint64_t checksum; /* of the file's first bytes, and of those before the position */
};

/*
 * Of `totals`, these keep the members that `snug metrics` prints. Loading returns false, and
 * changes nothing, if there is no intact entry that this version has written for this user and
 * `log`.
 */
bool log_cache_load(const char *log, struct log_mark *mark, struct snug_totals *totals);
bool log_cache_save(const char *log, const struct log_mark *mark, const struct snug_totals *totals,
                    struct snug_error *error);

#endif
