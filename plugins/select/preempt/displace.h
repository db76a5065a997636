/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes room for a job that does not fit as things are. */
#ifndef SNUG_SELECT_DISPLACE_H
#define SNUG_SELECT_DISPLACE_H

#include "plugins/select/preempt/prospects.h"

/*
 * Whether the job can start now at the cost of `victims`, which the caller clears. Those that Slurm
 * is to requeue or cancel are in the attempt's preemptees; the others are suspended only if none
 * is, and only when the job begins.
 *
 * Under Slurm's own preempt plugins this is needed only where caps are in the way: cons_tres sees
 * free cores on a capped node, and would name nobody.
 */
bool displace(struct attempt *attempt, struct prospects *victims);

#endif
