/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds slurmctld's log and its rotations, and reads each file once. */
#ifndef SNUG_REPORT_LOGS_H
#define SNUG_REPORT_LOGS_H

#include <sys/stat.h>

#include "tools/snug/report/totals.h"

/* Starts as zero but for `totals`. Release `items` with free(). */
struct logs {
    struct snug_totals *totals;
    struct stat *items; /* the files that have been read */
    size_t count;
};

bool read_log(struct logs *logs, const char *path, bool with_rotations, struct snug_error *error);

/* The path that slurm.conf gives, or NULL. Release it with free(). */
char *find_controllers_log(struct snug_error *error);

/* That log and its rotations. */
bool read_controllers_log(struct logs *logs, struct snug_error *error);

#endif
