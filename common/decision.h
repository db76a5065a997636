/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The words of a decision: the key=value pairs that follow "snug: JobId=N " in the log. */
#ifndef SNUG_DECISION_H
#define SNUG_DECISION_H

#include "common/place/layout.h"
#include "common/text.h"

#define SNUG_DECISION_SIZE 1024

/* "action=NAME", and " mode=advise" for a decision that is not carried out. */
void snug_say_action(struct snug_text *text, const char *action, enum snug_mode mode);

/* "7,6". Beyond 16 nodes, runs are shortened as Slurm does it: "40(x6),39(x24)". */
void snug_say_split(struct snug_text *text, const struct snug_layout *layout);

/* " tasks=13 nodes=2 split=7,6" */
void snug_say_layout(struct snug_text *text, const struct snug_layout *layout);

/* " reason="..."" */
void snug_say_reason(struct snug_text *text, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
