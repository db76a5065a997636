/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The value of --snug-bind. */
#ifndef SNUG_BIND_STRATEGY_H
#define SNUG_BIND_STRATEGY_H

#include <stdbool.h>
#include <stdint.h>

#include "common/error.h"

#define SNUG_MOST_EXPLICIT_CORES 1024

enum snug_strategy_kind {
    SNUG_BIND_AUTO,
    SNUG_BIND_SPREAD,
    SNUG_BIND_LINEAR,
    SNUG_BIND_STRIDING,
    SNUG_BIND_EXPLICIT,
    SNUG_BIND_NONE,
};

/* In the order of the enum, and NULL-terminated. */
extern const char *const snug_strategy_names[];

/* Both count from 0 in hwloc's logical order, the core within its socket. */
struct snug_core_name {
    uint32_t socket;
    uint32_t core;
};

struct snug_strategy {
    enum snug_strategy_kind kind;
    uint32_t amount; /* cores on each host; 0 where the strategy gives no number */
    uint32_t stride;
    struct snug_core_name named[SNUG_MOST_EXPLICIT_CORES]; /* `amount` of them, for explicit */
};

/* Whether the strategy leaves the choice of cores, and the order of the tasks, to snug. */
static inline bool snug_follows_hardware(const struct snug_strategy *strategy)
{
    return strategy->kind == SNUG_BIND_AUTO || strategy->kind == SNUG_BIND_SPREAD;
}

/* On failure `*strategy` is unchanged. */
bool snug_parse_strategy(const char *text, struct snug_strategy *strategy,
                         struct snug_error *error);

#endif
