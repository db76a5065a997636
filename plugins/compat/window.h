/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From Slurm 24.11, backfill asks about one stretch of time after another. */
#ifndef SNUG_COMPAT_WINDOW_H
#define SNUG_COMPAT_WINDOW_H

#include "plugins/compat/select.h"

/* Slurm moves an earlier start up to `start`, and drops one after `end`. 0 is no bound. */
struct window {
    time_t start;
    time_t end;
};

static inline struct window window_asked_about(const struct job_test_call *call)
{
#if SLURM_SINCE(24, 11)
    if (call->tail.window)
        return (struct window){call->tail.window->start, call->tail.window->end};
#endif
    (void)call;
    return (struct window){0};
}

#endif
