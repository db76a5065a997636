/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The jobs-per-node cap: a job joins a node only if its own cap and every resident's allow it. */
#ifndef SNUG_CAP_H
#define SNUG_CAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#include "common/conf/settings.h"

/*
 * A job's cap on one node, or SNUG_UNLIMITED. `asked` is its --snug-jobs-per-node or
 * SNUG_UNLIMITED; it can only tighten, and counts only where the settings allow it.
 */
uint32_t snug_cap_for(const struct snug_settings *job, const struct snug_settings *node,
                      uint32_t asked);

/* Whether a job under a cap of 1 is given the node's other cores. */
bool snug_cap_fills(const struct snug_settings *job, const struct snug_settings *node);

struct snug_resident {
    uint32_t cap; /* its own, on this node */
    time_t end;
};

/* The tightest of `cap` and the residents' caps. A job may join fewer residents than that. */
uint32_t snug_cap_in_force(uint32_t cap, const struct snug_resident *residents, size_t count);

/* When enough residents will have ended for a job to join; 0 if it may now. Reorders them. */
time_t snug_cap_opens_at(uint32_t cap, struct snug_resident *residents, size_t count);

#endif
