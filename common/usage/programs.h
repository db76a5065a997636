/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which of a step's programs has had the most CPU time, in fixed room. */
#ifndef SNUG_USAGE_PROGRAMS_H
#define SNUG_USAGE_PROGRAMS_H

#include "common/usage/sample.h"

enum { SNUG_MOST_PROGRAMS = 8 };

struct snug_program {
    struct snug_process_name name;
    double ran; /* in seconds, over all processes of that name */
};

/* Starts as all zero. With more names than fit, a time may be too high by an eighth of the total.
 */
struct snug_programs {
    struct snug_program items[SNUG_MOST_PROGRAMS];
    uint32_t count;
};

void snug_programs_add(struct snug_programs *programs, struct snug_program program);

/* Its name, or "" if there is none. */
const char *snug_busiest_program(const struct snug_programs *programs);

#endif
