/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/place/wait.h"

#include <stdio.h>

#include "common/cluster/job.h"

const struct snug_wait snug_as_under_slurm = {.until = SNUG_NEVER};

struct snug_wait snug_wait_for(const char *rule, uint32_t job, const char *reason, ...)
{
    struct snug_wait wait = {.rule = rule, .job = job, .until = SNUG_NEVER};
    va_list arguments;

    va_start(arguments, reason);
    vsnprintf(wait.reason, sizeof(wait.reason), reason, arguments);
    va_end(arguments);
    return wait;
}

void snug_wait_add(struct snug_wait *wait, const char *format, ...)
{
    const size_t length = strlen(wait->reason);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(wait->reason + length, sizeof(wait->reason) - length, format, arguments);
    va_end(arguments);
}

void snug_wait_until(struct snug_wait *wait, time_t until)
{
    char when[32];
    struct tm local;

    wait->until = until;
    if (until != SNUG_NEVER && localtime_r(&until, &local) &&
        strftime(when, sizeof(when), "%FT%T", &local))
        snug_wait_add(wait, " until %s", when);
}

struct snug_wait snug_wait_for_reservation(uint32_t job)
{
    return snug_wait_for(SNUG_RESERVATION_RULE, job,
                         "job %u is in its way, and could not end in time for a reservation if it "
                         "were suspended for so long",
                         job);
}
