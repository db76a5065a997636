/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the rule that a waiting job is up against, by lifting one at a time in the model. */
#ifndef SNUG_EXPLAIN_H
#define SNUG_EXPLAIN_H

#include "common/place/query.h"

struct snug_wait snug_rule_in_the_way(const struct snug_query *query, struct snug_what_if what_if);

#endif
