/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which rule of snug's a job waits for, and the words for that. */
#ifndef SNUG_WAIT_H
#define SNUG_WAIT_H

#include <stdint.h>
#include <time.h>

#include "common/text.h"

#define SNUG_RESERVATION_RULE "Reservation"

struct snug_wait {
    const char *rule; /* its name in the log, which is a constant; NULL as under Slurm */
    uint32_t job;     /* that is in its way, or 0 */
    time_t until;     /* when the rule runs out, or SNUG_NEVER */
    char reason[sizeof(struct snug_quoted)];
};

extern const struct snug_wait snug_as_under_slurm;

struct snug_wait snug_wait_for(const char *rule, uint32_t job, const char *reason, ...)
    __attribute__((format(printf, 3, 4)));

/* Adds to the reason. */
void snug_wait_add(struct snug_wait *wait, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Sets the end, and adds " until TIME" to the reason unless that is SNUG_NEVER. */
void snug_wait_until(struct snug_wait *wait, time_t until);

static inline void snug_retry_by(time_t *retry_at, time_t when)
{
    if (when < *retry_at)
        *retry_at = when;
}

/* The job could make room only by keeping this one suspended into a reservation. */
struct snug_wait snug_wait_for_reservation(uint32_t job);

#endif
