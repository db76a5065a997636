/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the rule of suspension that a waiting job is up against, by lifting one at a time. */
#ifndef SNUG_SELECT_OBSTACLES_H
#define SNUG_SELECT_OBSTACLES_H

#include "common/text.h"
#include "plugins/select/attempt.h"

/* The rule's name and the reason, or NULL. Has the scheduler woken when a guard runs out. */
const char *suspension_rule_in_the_way(struct attempt *attempt, struct snug_text *reason);

#endif
