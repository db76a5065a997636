/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/rules/table.h"

#define RULE(name) extern const struct snug_rule snug_##name##_rule;
#include "rule_names.h"
#undef RULE

#define RULE(name) &snug_##name##_rule,
const struct snug_rule *const snug_rule_table[] = {
#include "rule_names.h"
    NULL,
};

_Static_assert(sizeof(snug_rule_table) / sizeof(void *) - 1 <= SNUG_MOST_RULES,
               "a what-if has one bit for each rule");
