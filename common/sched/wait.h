/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which rule of snug's a job waits for, and the words for that. */
#ifndef SNUG_WAIT_H
#define SNUG_WAIT_H

#include <stdint.h>
#include <time.h>

#include "common/text.h"

enum snug_wait_cause {
    SNUG_WAIT_AS_UNDER_SLURM,
    SNUG_WAIT_SPREAD,
    SNUG_WAIT_CORES_FOR_GPUS,
    SNUG_WAIT_CAP,
    SNUG_WAIT_SUSPEND_MEMORY,
    SNUG_WAIT_MAX_SUSPENDED,
    SNUG_WAIT_COLLATERAL,
    SNUG_WAIT_GUARD,
    SNUG_WAIT_PREEMPTOR_QOS,
    SNUG_WAIT_VICTIM_KEEPS_RESOURCES,
    SNUG_WAIT_VICTIM_REFUSES_REQUEUE,
    SNUG_WAIT_CORES_KEPT,
};

struct snug_wait {
    enum snug_wait_cause cause;
    const char *rule; /* its name in the log, which is a constant; NULL as under Slurm */
    uint32_t job;     /* that is in its way */
    const char *qos;  /* its own */
    time_t until;     /* when the rule runs out, or SNUG_NEVER */
    uint32_t needed;  /* nodes, if they were idle */
    uint32_t allowed; /* nodes by MaxSpread or Patience, or cores by MaxCollateral */
    uint32_t nodes;   /* that it may run on */
    uint32_t closed;  /* those of them that are at their cap */
    uint32_t cap;     /* of the closed nodes; 0 if they differ */
    bool names_node;
    uint32_t node;   /* whose limit would be passed */
    uint64_t own;    /* what `job` counts against a limit: megabytes or cores */
    uint64_t in_all; /* with the other victims, and those that are suspended already */
    uint64_t limit;
};

/* " reason="..."". The core knows no node's name. */
void snug_say_wait_reason(struct snug_text *text, const struct snug_wait *wait, const char *node);

#endif
