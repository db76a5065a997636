/* SPDX-License-Identifier: GPL-2.0-or-later */
/* PreemptorQOS: the nodes on which snug preempts for the job. */
#ifndef SNUG_RULES_OWNERS_H
#define SNUG_RULES_OWNERS_H

#include "common/place/query.h"

extern const struct snug_rule snug_owners_rule;

/* Whether snug preempts for the job, or advises on that. */
bool snug_is_preemptor(const struct snug_query *query);

/* Under Slurm's own preempt plugins, everywhere. */
bool snug_preempts_on(const struct snug_query *query, struct snug_what_if what_if, uint32_t node);

#endif
