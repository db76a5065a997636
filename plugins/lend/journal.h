/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What has been done to the job and must be undone. Each line is written before its deed, so that
 * another run of the program can finish the loan if this one is killed.
 */
#ifndef SNUG_LEND_JOURNAL_H
#define SNUG_LEND_JOURNAL_H

#include <stdint.h>

#include "plugins/lend/process.h"

struct journal {
    bool is_open;
    uint32_t gpu;
    uint32_t copy;        /* in megabytes; 0 until the driver may have begun to save */
    uint32_t emptied_for; /* the controller's request; 0 unless the GPU is empty now */
    struct processes on_gpu;
    struct processes stopped;
    struct {
        struct memory_limit {
            char *path;
            unsigned long long bytes; /* as Slurm has set it */
        } * items;
        size_t count;
    } limits;
};

extern struct journal journal;

/* Reads what an earlier run has left there, if anything. */
void journal_read(const char *path);

/*
 * Adds a line: "gpu N", "copy N", "emptied N", "on-gpu PID START", "stopped PID START" or
 * "limit BYTES PATH". False if it cannot be written.
 */
bool journal_add(const char *format, ...) __attribute__((format(printf, 1, 2)));

void journal_remove(void);

#endif
