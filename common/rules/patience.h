/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Patience: a job that could start on more nodes waits a while for the fewest. */
#ifndef SNUG_RULES_PATIENCE_H
#define SNUG_RULES_PATIENCE_H

#include "common/place/rule.h"

extern const struct snug_rule snug_patience_rule;

#endif
