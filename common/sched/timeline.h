/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Moves what a decision assumes forward in time: jobs end at their limits, guards run out and
 * MaxSpread and Patience end.
 */
#ifndef SNUG_TIMELINE_H
#define SNUG_TIMELINE_H

#include "common/sched/rules.h"

/* Anything but the end of a running job. */
struct change {
    time_t at;
    enum { SUSPENDED_JOB_ENDS, VICTIM_GOES, SPREAD_LIMIT_ENDS } kind;
    struct snug_victim victim; /* only the job, for one that ends */
    uint32_t nodes;            /* that the limit allowed */
};

struct timeline {
    struct snug_sched *sched;
    struct {
        struct change *items; /* the earliest first */
        size_t count;
    } changes;
    size_t changes_made;
    size_t jobs_ended;
};

struct timeline timeline_open(struct snug_sched *sched, const struct snug_victims *victims);
void timeline_close(struct timeline *timeline);

/* When the next thing happens, or SNUG_NEVER. */
time_t timeline_next(const struct timeline *timeline);

/* Assumes all that happens up to `until`, and brings the last survey up to date if it `surveys`. */
void timeline_advance(struct timeline *timeline, time_t until, bool surveys);

/* Back to things as they are. */
void timeline_rewind(struct timeline *timeline);

#endif
