/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Decides what a pending job does now: start, on which nodes and at whose cost, or wait, why and
 * until when. The select plugin and replay both ask here, and differ only in their backend.
 */
#ifndef SNUG_DECIDE_H
#define SNUG_DECIDE_H

#include "common/place/query.h"
#include "common/sched/lend.h"
#include "common/victims/victims.h"

/* It is valid until the query's arena is cleared, or a job leaves the cluster. */
struct snug_decision {
    const struct snug_query *query;
    struct snug_what_if what_if; /* under which it starts, or has failed to */
    time_t start;                /* now, an estimate, or SNUG_NEVER */
    const snug_bits *nodes;      /* of that start */
    bool needs_no_reservation;   /* of them by backfill */
    /* NULL unless it starts now, or once its victims have been removed. */
    const struct snug_grant *grant;
    const char *layout_reason; /* NULL if the layout is Slurm's own */
    struct snug_victims victims;
    struct snug_loan_requests loans; /* if it would start but for GPUs that are yet to be emptied */
    enum snug_verdict verdict;       /* of the search for victims */
    uint64_t room;                   /* for its tasks without victims, by the model */
    time_t retry_at;         /* when a rule that may be in its way runs out, or SNUG_NEVER */
    bool waits_for_patience; /* the caller remembers the first time, for `patience_since` */
    /* Under Mode=advise, what it would have waited for, or else its layout. */
    struct snug_wait advised_wait;
    struct snug_layout advised_layout;
};

struct snug_decision snug_decide(const struct snug_query *asked);

/*
 * Under Mode=advise: the victims that the job would have now, or else in `advised_wait` what would
 * keep it from them. The backend is not asked.
 */
struct snug_decision snug_advise_preemption(const struct snug_query *asked);

/* After a decision that the job does not start now. It may bring `retry_at` forward. */
struct snug_wait snug_explain(struct snug_decision *decision);

#endif
