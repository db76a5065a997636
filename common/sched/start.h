/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Asks the backend whether the job starts now: first by snug's plan, then in any way. */
#ifndef SNUG_START_H
#define SNUG_START_H

#include "common/place/query.h"

struct snug_start {
    const struct snug_grant *grant; /* NULL if it does not */
    const char *layout_reason;      /* NULL if the layout is Slurm's own */
    uint64_t room;                  /* for its tasks, by the model */
};

struct snug_start snug_try_start(const struct snug_query *query, struct snug_what_if what_if);

/* Whether the model tells well enough when cores come free for the job. */
bool snug_follows_timeline(const struct snug_query *query);

#endif
