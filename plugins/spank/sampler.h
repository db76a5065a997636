/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The thread in slurmstepd that samples its step. A read in /proc can hang, so nobody ever waits
 * for that thread. It blocks all signals, logs nothing, and ends if it lacks memory.
 */
#ifndef SNUG_SPANK_SAMPLER_H
#define SNUG_SPANK_SAMPLER_H

#include "common/usage/findings.h"

/* Once in a process. */
bool sampler_start(const struct snug_usage_step *step, uint32_t least_seconds);

/* What has been measured so far. Not for a forked task. */
struct snug_step_usage sampler_stop(void);

#endif
