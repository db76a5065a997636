/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds slurmctld's log and its rotations, and reads each file once. */
#ifndef SNUG_REPORT_LOGS_H
#define SNUG_REPORT_LOGS_H

#include <sys/stat.h>

#include "tools/snug/report/totals.h"

/* Starts as zero but for `totals`. Release `files` with free(). */
struct logs {
    struct snug_totals *totals;
    struct stat *files;
    size_t count;
};

bool read_log(struct logs *logs, const char *path, bool with_rotations, struct snug_error *error);

/* The one that slurm.conf names. */
bool read_controllers_log(struct logs *logs, bool with_rotations, struct snug_error *error);

#endif
