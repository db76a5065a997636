/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Puts the choice of victims to the core, and checks its answers with cons_tres. */
#ifndef SNUG_SELECT_DISPLACE_H
#define SNUG_SELECT_DISPLACE_H

#include "plugins/select/attempt.h"

/*
 * Under one of Slurm's own preempt plugins, where caps are in the way: cons_tres sees free cores on
 * a capped node and would name nobody. Names exactly the victims to cancel or requeue.
 */
int displace_past_caps(struct attempt *attempt);

#endif
