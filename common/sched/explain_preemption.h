/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What keeps a preemptor from the victims that it needs, and by what figures. */
#ifndef SNUG_EXPLAIN_PREEMPTION_H
#define SNUG_EXPLAIN_PREEMPTION_H

#include "common/place/query.h"
#include "common/victims/victims.h"

/* `verdict` is that of the search which asked the backend. */
struct snug_wait snug_preemption_in_the_way(const struct snug_query *query,
                                            struct snug_what_if what_if, enum snug_verdict verdict,
                                            time_t *retry_at);

struct snug_budget_use {
    uint32_t node;
    uint64_t used;
    uint64_t budget;
};

/* The victim's node with the least of its SuspendMemory left, once the victims are suspended. */
struct snug_budget_use snug_fullest_budget(const struct snug_query *query,
                                           struct snug_what_if what_if,
                                           const struct snug_job *victim);

#endif
