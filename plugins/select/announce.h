/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is said when a job starts: its layout, or under Mode=advise what snug would have done. */
#ifndef SNUG_SELECT_ANNOUNCE_H
#define SNUG_SELECT_ANNOUNCE_H

#include "common/decision.h"
#include "plugins/select/attempt.h"

/* Logs and notes the split that cons_tres has made. A NULL `reason` means that it is not snug's. */
void announce_layout(job_record_t *job, const char *reason);

struct advice {
    char words[SNUG_DECISION_SIZE]; /* empty if there is nothing to say */
    char reason[SNUG_DECISION_SIZE / 4];
};

/* Rests on the planner's estimate, and changes nothing. */
struct advice advise(struct attempt *attempt);

/* Logs the advice beside the split that the job really got. */
void announce_advice(const job_record_t *job, const struct advice *advice);

#endif
