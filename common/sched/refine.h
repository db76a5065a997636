/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Betters a start within its nodes: tasks in step with the GPUs that it got, then its cores. */
#ifndef SNUG_REFINE_H
#define SNUG_REFINE_H

#include "common/place/query.h"

/* Returns `grant` if there is nothing better, or the backend refuses that. */
const struct snug_grant *snug_refine(const struct snug_grant *grant);

#endif
