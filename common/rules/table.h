/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The rules that common/rules/Makefile.inc lists, in its order. */
#ifndef SNUG_RULES_TABLE_H
#define SNUG_RULES_TABLE_H

#include "common/place/rule.h"

/* It ends in NULL. */
extern const struct snug_rule *const snug_rule_table[];

#endif
