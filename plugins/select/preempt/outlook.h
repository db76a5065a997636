/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whom a waiting job can count on displacing, once the jobs that it cannot have ended. */
#ifndef SNUG_SELECT_OUTLOOK_H
#define SNUG_SELECT_OUTLOOK_H

#include "plugins/select/preempt/prospects.h"

/*
 * As many of its prospects as the budgets allow, then those whose guard will run out, which have
 * that time in `guard.until`. The caller clears the list.
 */
struct prospects future_victims(const struct attempt *attempt);

#endif
