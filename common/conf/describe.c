/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/conf/describe.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

static void say_count(struct snug_text *text, uint32_t count)
{
    if (count == SNUG_UNLIMITED)
        snug_text_add(text, "unlimited");
    else
        snug_text_add(text, "%u", count);
}

static void say_time(struct snug_text *text, uint32_t seconds)
{
    if (seconds == SNUG_UNLIMITED) {
        snug_text_add(text, "unlimited");
        return;
    }
    if (seconds >= 86400)
        snug_text_add(text, "%u-", seconds / 86400);
    snug_text_add(text, "%02u:%02u:%02u", seconds / 3600 % 24, seconds / 60 % 60, seconds % 60);
}

static void say_factor(struct snug_text *text, uint32_t thousandths)
{
    int digits = 3;
    uint32_t fraction = thousandths % 1000;

    say_count(text, thousandths == SNUG_UNLIMITED ? thousandths : thousandths / 1000);
    if (thousandths == SNUG_UNLIMITED || !fraction)
        return;
    for (; fraction % 10 == 0; digits--)
        fraction /= 10;
    snug_text_add(text, ".%0*u", digits, fraction);
}

static void say_budget(struct snug_text *text, struct snug_memory_budget budget)
{
    const char *unit = budget.is_percent ? "%" : "MGT";

    if (budget.amount == UINT64_MAX) {
        snug_text_add(text, "unlimited");
        return;
    }
    /* snug.conf takes no number past 32 bits. */
    for (; budget.amount > UINT32_MAX && unit[1]; unit++)
        budget.amount /= 1024;
    snug_text_add(text, "%" PRIu64 "%c", budget.amount, *unit);
}

/* NULL for a key whose value is a number. */
static const char *word_of(const struct snug_settings *settings, enum snug_key key)
{
    switch (key) {
    case SNUG_KEY_MODE:
        return snug_mode_names[settings->mode];
    case SNUG_KEY_LAYOUT:
        return snug_style_names[settings->layout];
    case SNUG_KEY_FILL_NODE:
        return settings->fill_node ? "yes" : "no";
    case SNUG_KEY_USER_JOBS_PER_NODE:
        return settings->user_jobs_per_node ? "yes" : "no";
    case SNUG_KEY_LEND_MEMORY:
        return settings->lend_memory ? "yes" : "no";
    case SNUG_KEY_LEND_GPUS:
        return settings->lend_gpus ? "yes" : "no";
    case SNUG_KEY_DEFAULT_QOS:
        return settings->default_qos ? settings->default_qos : "none";
    case SNUG_KEY_HWLOC_FILE:
        return settings->hwloc_file ? settings->hwloc_file : "none";
    case SNUG_KEY_WHEN_BLOCKED:
        return settings->when_blocked == SNUG_BLOCKED_WAIT ? "wait" : "requeue";
    case SNUG_KEY_PREEMPTOR_QOS:
        return settings->preemptor_qos;
    default:
        return NULL;
    }
}

void snug_say_setting(struct snug_text *text, const struct snug_settings *settings,
                      enum snug_key key)
{
    switch (key) {
    case SNUG_KEY_MAX_SPREAD:
        say_factor(text, settings->max_spread);
        break;
    case SNUG_KEY_SPREAD_AFTER:
        say_time(text, settings->spread_after);
        break;
    case SNUG_KEY_PATIENCE:
        if (settings->patience.percent)
            snug_text_add(text, "%u%%", settings->patience.percent);
        else
            say_time(text, settings->patience.seconds);
        break;
    case SNUG_KEY_CORES_PER_GPU:
        say_count(text, settings->cores_per_gpu);
        break;
    case SNUG_KEY_MEMORY_PER_GPU:
        say_budget(text, (struct snug_memory_budget){.amount = settings->memory_per_gpu});
        break;
    case SNUG_KEY_JOBS_PER_NODE:
        say_count(text, settings->jobs_per_node);
        break;
    case SNUG_KEY_SUSPEND_MEMORY:
        say_budget(text, settings->suspend_memory);
        break;
    case SNUG_KEY_MAX_SUSPENDED:
        say_count(text, settings->max_suspended);
        break;
    case SNUG_KEY_MAX_COLLATERAL:
        if (settings->max_collateral.percent)
            snug_text_add(text, "%u%%+", settings->max_collateral.percent);
        say_count(text, settings->max_collateral.cores);
        break;
    case SNUG_KEY_MIN_RUN_TIME:
        say_time(text, settings->min_run_time);
        break;
    case SNUG_KEY_MAX_SUSPENSIONS:
        say_count(text, settings->max_suspensions);
        break;
    case SNUG_KEY_MAX_SUSPEND_TIME:
        say_time(text, settings->max_suspend_time);
        break;
    default:
        snug_text_add(text, "%s", word_of(settings, key));
    }
}

/* FNV-1a, over the terminator too. */
static void mix(uint64_t *sum, const char *text)
{
    do
        *sum = (*sum ^ (uint64_t)tolower((unsigned char)*text)) * 1099511628211ULL;
    while (*text++);
}

static void mix_settings(uint64_t *sum, const struct snug_settings *settings, uint32_t keys)
{
    for (enum snug_key key = 0; key < SNUG_KEY_COUNT; key++) {
        char number[32];
        struct snug_text text = snug_text_over(number, sizeof(number));

        if (!((keys >> key) & 1U))
            continue;
        snug_say_setting(&text, settings, key);
        mix(sum, snug_key_name(key));
        mix(sum, word_of(settings, key) ? word_of(settings, key) : number);
    }
}

struct snug_digest snug_conf_digest(const struct snug_conf *conf)
{
    uint64_t sum = 14695981039346656037ULL;
    struct snug_digest digest;

    mix_settings(&sum, &conf->cluster, UINT32_MAX);
    /* The default of MaxCollateral exempts owners, and the same value in snug.conf does not. */
    if (conf->cluster.max_collateral.spares_owners)
        mix(&sum, "default");
    for (size_t i = 0; i < conf->rule_count; i++) {
        mix(&sum, snug_scope_name(conf->rules[i].scope));
        mix(&sum, conf->rules[i].names);
        mix_settings(&sum, &conf->rules[i].settings, conf->rules[i].settings.scoped);
    }
    snprintf(digest.text, sizeof(digest.text), "%016" PRIx64, sum);
    return digest;
}
