/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a job gets on its nodes, as cons_tres would give it. */
#ifndef SNUG_REPLAY_ALLOCATE_H
#define SNUG_REPLAY_ALLOCATE_H

#include "tools/snug/replay/model.h"

/* Only its CPUs. */
struct snug_bill bill_for(const struct snug_grant *grant, const struct job *job);

/* After a decision to start, and before it is carried out. */
void allocate(const struct model *model, const struct snug_grant *grant, struct job *job);

#endif
