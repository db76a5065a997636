/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A step's intervals added up, which findings they bear out, and when the next sample is due. */
#ifndef SNUG_USAGE_FINDINGS_H
#define SNUG_USAGE_FINDINGS_H

#include "common/usage/interval.h"

/* The intervals that had one finding. */
struct snug_evidence {
    uint32_t intervals;
    double seconds;
    double ran;
    double waited;
    double core_seconds;     /* lost */
    struct snug_scene scene; /* the usual one; for idle cores, with the most that were needed */
    double lead;             /* of that scene over all others, in seconds */
    struct snug_programs programs;
};

/* Starts as all zero. */
struct snug_step_usage {
    double seconds; /* that the step has run, without suspensions; the caller sets it */
    double cpu_seconds;
    struct snug_evidence all;
    struct snug_evidence of[SNUG_FINDINGS];
};

void snug_usage_add(struct snug_step_usage *usage, const struct snug_interval *interval);

/* A step that has run for less than `least_seconds` has none. */
bool snug_has_finding(const struct snug_usage_step *step, const struct snug_step_usage *usage,
                      enum snug_finding finding, uint32_t least_seconds);

/* The seconds until the next sample, if the step is `age` old and the last took `cost` of CPU. */
double snug_sampling_pause(uint32_t least_seconds, double age, double cost);

#endif
