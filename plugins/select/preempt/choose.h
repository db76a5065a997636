/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Describes nodes and prospects to the core, which chooses the victims. */
#ifndef SNUG_SELECT_CHOOSE_H
#define SNUG_SELECT_CHOOSE_H

#include "common/victims/victims.h"
#include "plugins/select/preempt/prospects.h"

/*
 * Puts the chosen into `victims`, which it clears first. `nodes` are those that the job may use.
 * With `confirms`, cons_tres must agree, and the attempt's answer is overwritten.
 */
enum snug_verdict choose_victims(struct attempt *attempt, bitstr_t *nodes,
                                 const struct prospects *prospects, bool confirms,
                                 struct prospects *victims);

#endif
