/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The words of a step's usage: its figures, and each finding with the change that would mend it. */
#ifndef SNUG_USAGE_ADVICE_H
#define SNUG_USAGE_ADVICE_H

#include "common/text.h"
#include "common/usage/findings.h"

/* In the order of the enum, NULL-terminated. */
extern const char *const snug_finding_names[];

/* "action=usage seconds=95 cores=8 used=7.9 waited=87% threads=64 processes=8" */
void snug_say_usage(struct snug_text *text, const struct snug_usage_step *step,
                    const struct snug_step_usage *usage);

/* " finding=oversubscribed core_seconds=760 program="python3"", for one that the step has. */
void snug_say_finding(struct snug_text *text, const struct snug_step_usage *usage,
                      enum snug_finding finding);

/* Whole sentences, with no quotation mark and none of the user's text. */
void snug_say_advice(struct snug_text *text, const struct snug_usage_step *step,
                     const struct snug_step_usage *usage, enum snug_finding finding);

#endif
