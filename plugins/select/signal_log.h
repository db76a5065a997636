/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A file in StateSaveLocation that lists the jobs whose processes may not be as the saved state
 * says. Slurm saves a suspension seconds after it has sent it, so a controller that takes over
 * repeats their state to these jobs. Without a whole file, any job could be one.
 */
#ifndef SNUG_SELECT_SIGNAL_LOG_H
#define SNUG_SELECT_SIGNAL_LOG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct job_ids {
    uint32_t *items;
    size_t count;
};

/* False if there is no whole file. Free the items in any case. */
bool signal_log_read(struct job_ids *ids);

/* Before the jobs are suspended. If the file cannot be written, it is removed. */
void signal_log_append(struct job_ids ids);

void signal_log_replace(struct job_ids ids);

#endif
