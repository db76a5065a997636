/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the cheapest victims, without regard to the layout that they leave. */
#ifndef SNUG_SEARCH_H
#define SNUG_SEARCH_H

#include "common/victims/preemption.h"

/* The contract is that of snug_choose_victims(). */
enum snug_verdict search_for_victims(const struct snug_preemption *preemption, bool *chosen);

#endif
