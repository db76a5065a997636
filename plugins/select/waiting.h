/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Says which of snug's settings a job that cannot start is waiting for. */
#ifndef SNUG_SELECT_WAITING_H
#define SNUG_SELECT_WAITING_H

#include "common/text.h"
#include "plugins/select/attempt.h"
#include "plugins/select/spread.h"

/* The key's name, and the reason. NULL if the job would wait under plain Slurm too. */
const char *rule_that_holds_back(struct attempt *attempt, const struct spread *spread,
                                 struct snug_text *reason);

void explain_wait(struct attempt *attempt, const struct spread *spread);

/* After a new policy has been read, the old reasons may be untrue. */
void forget_all_waits(void);

#endif
