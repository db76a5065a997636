/* SPDX-License-Identifier: GPL-2.0-or-later */
/* MaxSpread: a job may have so many times the fewest nodes, until SpreadAfter has passed. */
#ifndef SNUG_RULES_MAX_SPREAD_H
#define SNUG_RULES_MAX_SPREAD_H

#include "common/place/rule.h"

extern const struct snug_rule snug_max_spread_rule;

/* `max_spread` is in thousandths. */
uint32_t snug_spread_limit(uint32_t max_spread, uint32_t fewest);

/* SNUG_NEVER if it holds for good. */
time_t snug_spread_ends(const struct snug_settings *settings, time_t eligible_since);

#endif
