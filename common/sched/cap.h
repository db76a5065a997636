/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The jobs-per-node cap: a job joins a node only if its own cap and those of the jobs there allow.
 */
#ifndef SNUG_CAP_H
#define SNUG_CAP_H

#include <stdbool.h>
#include <stdint.h>

#include "common/conf/settings.h"

/*
 * A job's cap on one node, or SNUG_UNLIMITED. `asked` is its --snug-jobs-per-node or
 * SNUG_UNLIMITED; it can only tighten, and counts only where the settings allow it.
 */
uint32_t snug_cap_for(const struct snug_settings *job, const struct snug_settings *node,
                      uint32_t asked);

/* Whether a job under a cap of 1 is given the node's other cores. */
bool snug_cap_fills(const struct snug_settings *job, const struct snug_settings *node);

#endif
