/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The values that snug.conf can set, and their defaults. docs/snug.conf.md says what they mean. */
#ifndef SNUG_SETTINGS_H
#define SNUG_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>

#include "common/options.h"
#include "common/value.h"

enum snug_key {
    SNUG_KEY_MODE,
    SNUG_KEY_LAYOUT,
    SNUG_KEY_MAX_SPREAD,
    SNUG_KEY_SPREAD_AFTER,
    SNUG_KEY_PATIENCE,
    SNUG_KEY_CORES_PER_GPU,
    SNUG_KEY_MEMORY_PER_GPU,
    SNUG_KEY_HWLOC_FILE,
    SNUG_KEY_JOBS_PER_NODE,
    SNUG_KEY_FILL_NODE,
    SNUG_KEY_USER_JOBS_PER_NODE,
    SNUG_KEY_DEFAULT_QOS,
    SNUG_KEY_SUSPEND_MEMORY,
    SNUG_KEY_MAX_SUSPENDED,
    SNUG_KEY_MAX_COLLATERAL,
    SNUG_KEY_WHEN_BLOCKED,
    SNUG_KEY_LEND_MEMORY,
    SNUG_KEY_LEND_GPUS,
    SNUG_KEY_MIN_RUN_TIME,
    SNUG_KEY_MAX_SUSPENSIONS,
    SNUG_KEY_MAX_SUSPEND_TIME,
    SNUG_KEY_PREEMPTOR_QOS,
    SNUG_KEY_COUNT,
};

enum snug_when_blocked { SNUG_BLOCKED_WAIT, SNUG_BLOCKED_REQUEUE };

struct snug_memory_budget {
    uint64_t amount; /* megabytes, or percent of the node's memory */
    bool is_percent;
};

/* Cores that may be stopped beyond the preemptor's own: `percent` of those, plus `cores`. */
struct snug_collateral {
    uint32_t percent;
    uint32_t cores;
    uint32_t spares_owners; /* 1 only in the default: PreemptorQOS exempts from the bound */
};

/* Counts and times may be SNUG_UNLIMITED. Times are in seconds. Texts belong to the snug_conf. */
struct snug_settings {
    uint32_t scoped; /* bit N: key N comes from a PartitionName=, NodeName= or QOS= line */
    enum snug_mode mode;
    enum snug_style layout;
    uint32_t max_spread; /* in thousandths */
    uint32_t spread_after;
    struct snug_patience patience;
    uint32_t cores_per_gpu;
    uint32_t memory_per_gpu; /* in megabytes */
    const char *hwloc_file;  /* or NULL */
    uint32_t jobs_per_node;
    bool fill_node;
    bool user_jobs_per_node;
    const char *default_qos; /* or NULL */
    struct snug_memory_budget suspend_memory;
    uint32_t max_suspended;
    struct snug_collateral max_collateral;
    enum snug_when_blocked when_blocked;
    bool lend_memory;
    bool lend_gpus;
    uint32_t min_run_time;
    uint32_t max_suspensions;
    uint32_t max_suspend_time;
    const char *preemptor_qos; /* "all", "none" or a list */
};

extern const struct snug_settings snug_default_settings;

static inline bool snug_is_scoped(const struct snug_settings *settings, enum snug_key key)
{
    return (settings->scoped >> key) & 1U;
}

#endif
