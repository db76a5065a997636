/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the rules share that limit a job's node count until it has waited long enough. */
#ifndef SNUG_RULES_NODE_LIMIT_H
#define SNUG_RULES_NODE_LIMIT_H

#include "common/place/query.h"

bool snug_may_limit_nodes(const struct snug_query *query);

/* The rule's `explain`. */
struct snug_wait snug_explain_node_limit(const struct snug_query *query,
                                         struct snug_what_if what_if, const struct snug_rule *rule);

#endif
