/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/bind/settings.h"

#include <stdio.h>
#include <string.h>

#include "common/text.h"
#include "common/value.h"

const char *const snug_node_option_names[] = {"bind", "threads", "hostfile", "report"};

enum key { BIND, THREADS, HOSTFILE, MODE, MEMBIND, MPIRUN, THREAD_VARS, USAGE, USAGE_SECONDS };

static const char *const key_names[] = {"bind",          "threads", "hostfile",    "mode",
                                        "membind",       "mpirun",  "thread_vars", "usage",
                                        "usage_seconds", NULL};

static bool apply(enum key key, const char *value, struct snug_spank_settings *settings,
                  struct snug_error *error)
{
    static const char *const membind_names[] = {"prefer", "strict", "off", NULL};
    static const char *const mpirun_names[] = {"contain", "off", NULL};
    static const char *const usage_names[] = {"log", "show", "off", NULL};
    uint32_t choice;

    if (!snug_check_option_length(value, error))
        return false;
    switch (key) {
    case BIND:
        return snug_parse_strategy(value, &settings->strategy, error);
    case THREADS:
        return snug_parse_threads(value, &settings->threads, error);
    case THREAD_VARS:
        return snug_parse_thread_variables(value, &settings->thread_variables, error);
    case HOSTFILE:
        if (!snug_parse_choice(value, snug_hostfile_names, &choice, error))
            return false;
        settings->hostfile = (enum snug_hostfile_format)choice;
        break;
    case MODE:
        if (!snug_parse_choice(value, snug_mode_names, &choice, error))
            return false;
        settings->mode = (enum snug_mode)choice;
        break;
    case MEMBIND:
        if (!snug_parse_choice(value, membind_names, &choice, error))
            return false;
        settings->membind = (enum snug_membind)choice;
        break;
    case MPIRUN:
        if (!snug_parse_choice(value, mpirun_names, &choice, error))
            return false;
        settings->contain_mpirun = choice == 0;
        break;
    case USAGE:
        if (!snug_parse_choice(value, usage_names, &choice, error))
            return false;
        settings->usage = (enum snug_usage_mode)choice;
        break;
    case USAGE_SECONDS:
        return snug_parse_count(value, 1, 86400, &settings->usage_seconds, error);
    }
    return true;
}

static bool read_argument(const char *argument, struct snug_spank_settings *settings,
                          struct snug_error *error)
{
    const char *const equals = strchr(argument, '=');
    char name[64];
    uint32_t key;

    if (!equals)
        return snug_fail(error, "%s is not KEY=VALUE", snug_quote(argument).text);
    snprintf(name, sizeof(name), "%.*s", (int)(equals - argument), argument);
    if (!snug_parse_choice(name, key_names, &key, error))
        return false;
    return apply((enum key)key, equals + 1, settings, error) ||
           snug_fail_within(error, "%s", key_names[key]);
}

bool snug_read_site_settings(int count, char *const *arguments,
                             struct snug_spank_settings *settings, struct snug_error *error)
{
    *settings = (struct snug_spank_settings){
        .mode = SNUG_MODE_ENFORCE,
        .strategy.kind = SNUG_BIND_AUTO,
        .threads = SNUG_THREADS_AUTO,
        .thread_variables = snug_usual_thread_variables,
        .membind = SNUG_MEMBIND_PREFER,
        .hostfile = SNUG_HOSTFILE_NONE,
        .contain_mpirun = true,
        .usage = SNUG_USAGE_LOG,
        .usage_seconds = 20,
    };
    for (int i = 0; i < count; i++) {
        if (!read_argument(arguments[i], settings, error)) {
            settings->mode = SNUG_MODE_OFF;
            return snug_fail_within(error, "plugstack.conf");
        }
    }
    return true;
}

bool snug_apply_node_option(enum snug_node_option option, const char *value,
                            struct snug_spank_settings *settings, struct snug_error *error)
{
    static const enum key keys[] = {[SNUG_OPTION_BIND] = BIND,
                                    [SNUG_OPTION_THREADS] = THREADS,
                                    [SNUG_OPTION_HOSTFILE] = HOSTFILE};

    if (option != SNUG_OPTION_REPORT && !apply(keys[option], value ? value : "", settings, error))
        return snug_fail_within(error, "--snug-%s", snug_node_option_names[option]);
    settings->given_by_user[option] = true;
    return true;
}
