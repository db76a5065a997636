/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/conf/keys.h"

#include <ctype.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "common/minmax.h"
#include "common/names.h"
#include "common/text.h"

const struct snug_settings snug_default_settings = {
    .mode = SNUG_MODE_ENFORCE,
    .layout = SNUG_STYLE_AUTO,
    .max_spread = SNUG_UNLIMITED,
    .spread_after = 30 * 60,
    .jobs_per_node = SNUG_UNLIMITED,
    .fill_node = true,
    .suspend_memory = {.amount = 100, .is_percent = true},
    .max_suspended = SNUG_UNLIMITED,
    .max_collateral = {.percent = 50, .cores = 16, .spares_owners = 1},
    .when_blocked = SNUG_BLOCKED_WAIT,
    .max_suspensions = SNUG_UNLIMITED,
    .max_suspend_time = SNUG_UNLIMITED,
    .preemptor_qos = "all",
};

typedef bool value_reader(const char *text, void *field, struct snug_error *error);

_Static_assert(sizeof(enum snug_mode) == sizeof(uint32_t), "choices are read as uint32_t");

static bool read_mode(const char *text, void *field, struct snug_error *error)
{
    return snug_parse_choice(text, snug_mode_names, field, error);
}

static bool read_style(const char *text, void *field, struct snug_error *error)
{
    return snug_parse_choice(text, snug_style_names, field, error);
}

static bool read_when_blocked(const char *text, void *field, struct snug_error *error)
{
    static const char *const names[] = {"wait", "requeue", NULL};

    return snug_parse_choice(text, names, field, error);
}

static bool read_flag(const char *text, void *field, struct snug_error *error)
{
    return snug_parse_flag(text, field, error);
}

static bool read_factor(const char *text, void *field, struct snug_error *error)
{
    return snug_parse_factor(text, field, error);
}

static bool read_time(const char *text, void *field, struct snug_error *error)
{
    return snug_parse_time(text, field, error);
}

static bool read_patience(const char *text, void *field, struct snug_error *error)
{
    return snug_parse_patience(text, field, error);
}

static bool read_cap(const char *text, void *field, struct snug_error *error)
{
    return snug_parse_count(text, 1, SNUG_MOST_JOBS_PER_NODE, field, error);
}

static bool read_count(const char *text, void *field, struct snug_error *error)
{
    return snug_parse_count(text, 0, UINT16_MAX, field, error);
}

static bool read_size(const char *text, void *field, struct snug_error *error)
{
    uint64_t megabytes;

    if (!snug_parse_size(text, &megabytes, error))
        return false;
    *(uint32_t *)field = (uint32_t)megabytes;
    return megabytes <= UINT32_MAX ||
           snug_fail(error, "%s is not below the limit of 4096T", snug_quote(text).text);
}

static bool read_qos_list(const char *text, void *field, struct snug_error *error)
{
    if (strchr(text, ',') && (snug_names_have(text, "all") || snug_names_have(text, "none")))
        return snug_fail(error, "\"all\" and \"none\" cannot be part of a list");
    *(const char **)field = text;
    return snug_names_check(text, error);
}

static bool read_one_qos(const char *text, void *field, struct snug_error *error)
{
    *(const char **)field = strcasecmp(text, "none") == 0 ? NULL : text;
    if (strchr(text, ','))
        return snug_fail(error, "%s is more than one QOS", snug_quote(text).text);
    return snug_names_check(text, error);
}

static bool read_path(const char *text, void *field, struct snug_error *error)
{
    const bool is_none = strcasecmp(text, "none") == 0;

    *(const char **)field = is_none ? NULL : text;
    return is_none || *text == '/' ||
           snug_fail(error, "%s is not a path that starts with /", snug_quote(text).text);
}

static bool read_budget(const char *text, void *field, struct snug_error *error)
{
    struct snug_memory_budget *const budget = field;
    uint32_t percent;

    *budget = (struct snug_memory_budget){.amount = UINT64_MAX};
    if (snug_is_unlimited(text) || snug_parse_size(text, &budget->amount, error))
        return true;
    if (!snug_parse_percent(text, &percent))
        return snug_fail(error, "%s is neither a size such as 16G nor a share such as 50%%",
                         snug_quote(text).text);
    *budget = (struct snug_memory_budget){.amount = percent, .is_percent = true};
    return true;
}

static bool read_collateral(const char *text, void *field, struct snug_error *error)
{
    struct snug_collateral *const bound = field;
    const char *const plus = strchr(text, '+');
    char first[16];

    *bound = (struct snug_collateral){.cores = snug_is_unlimited(text) ? SNUG_UNLIMITED : 0};
    snprintf(first, sizeof(first), "%.*s", (int)strcspn(text, "+"), text);

    const char *const share = !plus ? text : strchr(first, '%') ? first : plus + 1;
    const char *const count = !plus ? text : share == first ? plus + 1 : first;
    const bool has_share = snug_parse_percent(share, &bound->percent);
    const bool has_count = snug_parse_count(count, 0, INT32_MAX, &bound->cores, error);

    return snug_is_unlimited(text) ||
           (plus ? has_share && has_count && plus - text < (ptrdiff_t)sizeof(first)
                 : has_share || has_count) ||
           snug_fail(error, "%s is not like 16, 50%%, 50%%+16 or unlimited", snug_quote(text).text);
}

enum {
    CLUSTER = 1U << SNUG_SCOPE_CLUSTER,
    PARTITION = 1U << SNUG_SCOPE_PARTITION,
    NODE = 1U << SNUG_SCOPE_NODE,
    QOS = 1U << SNUG_SCOPE_QOS,
    OF_JOBS = CLUSTER | PARTITION | QOS,
    OF_NODES = CLUSTER | PARTITION | NODE,
    MAY_BE_UNLIMITED = QOS << 1U,
};

#define FIELD(name) offsetof(struct snug_settings, name), sizeof(snug_default_settings.name)

static const struct key {
    const char *name;
    size_t offset;
    size_t size;
    value_reader *read;
    unsigned flags;
} keys[SNUG_KEY_COUNT] = {
    [SNUG_KEY_MODE] = {"Mode", FIELD(mode), read_mode, OF_JOBS},
    [SNUG_KEY_LAYOUT] = {"Layout", FIELD(layout), read_style, OF_JOBS},
    [SNUG_KEY_MAX_SPREAD] = {"MaxSpread", FIELD(max_spread), read_factor,
                             OF_JOBS | MAY_BE_UNLIMITED},
    [SNUG_KEY_SPREAD_AFTER] = {"SpreadAfter", FIELD(spread_after), read_time,
                               OF_JOBS | MAY_BE_UNLIMITED},
    [SNUG_KEY_PATIENCE] = {"Patience", FIELD(patience), read_patience, OF_JOBS},
    [SNUG_KEY_CORES_PER_GPU] = {"CoresPerGPU", FIELD(cores_per_gpu), read_count, OF_NODES},
    [SNUG_KEY_MEMORY_PER_GPU] = {"MemoryPerGPU", FIELD(memory_per_gpu), read_size, OF_NODES},
    [SNUG_KEY_HWLOC_FILE] = {"HwlocFile", FIELD(hwloc_file), read_path, CLUSTER | NODE},
    [SNUG_KEY_JOBS_PER_NODE] = {"JobsPerNode", FIELD(jobs_per_node), read_cap,
                                OF_JOBS | NODE | MAY_BE_UNLIMITED},
    [SNUG_KEY_FILL_NODE] = {"FillNode", FIELD(fill_node), read_flag, OF_JOBS | NODE},
    [SNUG_KEY_USER_JOBS_PER_NODE] = {"UserJobsPerNode", FIELD(user_jobs_per_node), read_flag,
                                     OF_JOBS},
    [SNUG_KEY_DEFAULT_QOS] = {"DefaultQOS", FIELD(default_qos), read_one_qos, PARTITION},
    [SNUG_KEY_SUSPEND_MEMORY] = {"SuspendMemory", FIELD(suspend_memory), read_budget, OF_NODES},
    [SNUG_KEY_MAX_SUSPENDED] = {"MaxSuspended", FIELD(max_suspended), read_count,
                                OF_NODES | MAY_BE_UNLIMITED},
    [SNUG_KEY_MAX_COLLATERAL] = {"MaxCollateral", FIELD(max_collateral), read_collateral, OF_JOBS},
    [SNUG_KEY_WHEN_BLOCKED] = {"WhenBlocked", FIELD(when_blocked), read_when_blocked, OF_JOBS},
    [SNUG_KEY_LEND_MEMORY] = {"LendMemory", FIELD(lend_memory), read_flag, OF_NODES},
    [SNUG_KEY_LEND_GPUS] = {"LendGPUs", FIELD(lend_gpus), read_flag, OF_NODES},
    [SNUG_KEY_MIN_RUN_TIME] = {"MinRunTime", FIELD(min_run_time), read_time, OF_JOBS},
    [SNUG_KEY_MAX_SUSPENSIONS] = {"MaxSuspensions", FIELD(max_suspensions), read_count,
                                  OF_JOBS | MAY_BE_UNLIMITED},
    [SNUG_KEY_MAX_SUSPEND_TIME] = {"MaxSuspendTime", FIELD(max_suspend_time), read_time,
                                   OF_JOBS | MAY_BE_UNLIMITED},
    [SNUG_KEY_PREEMPTOR_QOS] = {"PreemptorQOS", FIELD(preemptor_qos), read_qos_list, OF_NODES},
};

static const char *const scope_names[] = {"", "PartitionName", "NodeName", "QOS"};

enum snug_scope snug_scope_named(const char *name)
{
    for (enum snug_scope scope = SNUG_SCOPE_PARTITION; scope <= SNUG_SCOPE_QOS; scope++) {
        if (strcasecmp(name, scope_names[scope]) == 0)
            return scope;
    }
    return SNUG_SCOPE_CLUSTER;
}

const char *snug_scope_name(enum snug_scope scope)
{
    return scope_names[scope];
}

const char *snug_key_name(enum snug_key key)
{
    return keys[key].name;
}

/* Levenshtein's distance, ignoring case. */
static size_t edits_between(const char *typed, const char *known)
{
    const size_t length = strlen(known);
    size_t row[32];

    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *typed; typed++) {
        size_t diagonal = row[0]++;

        for (size_t j = 1; j <= length; j++) {
            const bool same = tolower((unsigned char)*typed) == tolower(known[j - 1]);
            const size_t best = snug_min64(diagonal + !same, snug_min64(row[j], row[j - 1]) + 1);

            diagonal = row[j];
            row[j] = best;
        }
    }
    return row[length];
}

static const char *nearest_name(const char *typed)
{
    const char *nearest = NULL;
    size_t fewest = SIZE_MAX;

    /* No key is near a word this long, and comparing a whole file's worth would take a second. */
    if (strlen(typed) > 64)
        return NULL;
    for (size_t i = 0; i < SNUG_KEY_COUNT + SNUG_SCOPE_QOS; i++) {
        const char *const known =
            i < SNUG_KEY_COUNT ? keys[i].name : scope_names[i - SNUG_KEY_COUNT + 1];
        /* "Node" means NodeName, although Mode is only one edit away. */
        const bool is_start = strlen(typed) >= 4 && !strncasecmp(typed, known, strlen(typed));
        const size_t edits = is_start ? 0 : edits_between(typed, known);

        if (edits < fewest && edits <= strlen(known) / 2) {
            fewest = edits;
            nearest = known;
        }
    }
    return nearest;
}

bool snug_key_named(const char *name, enum snug_key *key, struct snug_error *error)
{
    for (*key = 0; *key < SNUG_KEY_COUNT; (*key)++) {
        if (strcasecmp(name, keys[*key].name) == 0)
            return true;
    }

    const char *const nearest = nearest_name(name);

    if (nearest)
        return snug_fail(error, "unknown key %s; did you mean %s?", snug_quote(name).text, nearest);
    return snug_fail(error, "unknown key %s", snug_quote(name).text);
}

bool snug_key_read(enum snug_key key, enum snug_scope scope, const char *value,
                   struct snug_settings *settings, struct snug_error *error)
{
    const struct key *const known = &keys[key];
    void *const field = (char *)settings + known->offset;

    if (known->flags == PARTITION && scope != SNUG_SCOPE_PARTITION)
        return snug_fail(error, "%s belongs on a PartitionName= line", known->name);
    if (!(known->flags & (1U << scope)))
        return snug_fail(error, "%s cannot stand on a %s= line: it is a setting of %s", known->name,
                         scope_names[scope], scope == SNUG_SCOPE_NODE ? "jobs" : "nodes");
    if (!*value)
        return snug_fail(error, "%s has no value", known->name);
    if ((known->flags & MAY_BE_UNLIMITED) && snug_is_unlimited(value)) {
        *(uint32_t *)field = SNUG_UNLIMITED;
        return true;
    }
    if (known->read(value, field, error))
        return true;

    const struct snug_error cause = *error;

    return snug_fail(error, "%s: %s%s", known->name, cause.text,
                     known->flags & MAY_BE_UNLIMITED ? " (\"unlimited\" is allowed too)" : "");
}

void snug_key_copy(enum snug_key key, const struct snug_settings *from, struct snug_settings *to)
{
    memcpy((char *)to + keys[key].offset, (const char *)from + keys[key].offset, keys[key].size);
}

bool snug_key_is_default(enum snug_key key, const struct snug_settings *settings)
{
    const struct snug_memory_budget *const budget = &settings->suspend_memory;
    const struct snug_memory_budget *const usual = &snug_default_settings.suspend_memory;

    /* This struct has padding, which memcmp() would compare. */
    if (key == SNUG_KEY_SUSPEND_MEMORY)
        return budget->amount == usual->amount && budget->is_percent == usual->is_percent;
    return memcmp((const char *)settings + keys[key].offset,
                  (const char *)&snug_default_settings + keys[key].offset, keys[key].size) == 0;
}
