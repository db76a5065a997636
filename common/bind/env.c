/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/bind/env.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/value.h"

static const char *get_own(void *context, const char *name)
{
    (void)context;
    return getenv(name);
}

static void put_own(void *context, const char *name, const char *value)
{
    (void)context;
    if (value)
        setenv(name, value, 1);
    else
        unsetenv(name);
}

const struct snug_env snug_process_env = {NULL, get_own, put_own};

const char *snug_env_text(const struct snug_env *env, const char *name)
{
    const char *const value = env->get(env->context, name);

    return value ? value : "";
}

uint32_t snug_env_number(const struct snug_env *env, const char *name)
{
    struct snug_error ignored;
    uint32_t number;

    return snug_parse_count(snug_env_text(env, name), 0, UINT32_MAX, &number, &ignored) ? number
                                                                                        : 0;
}

void snug_env_put_number(const struct snug_env *env, const char *name, uint32_t number)
{
    char value[16];

    snprintf(value, sizeof(value), "%u", number);
    env->put(env->context, name, number ? value : NULL);
}

void snug_env_unset_default(const struct snug_env *env, const char *marker, const char *name)
{
    const char *const ours = snug_env_text(env, marker);

    if (*ours && strcmp(snug_env_text(env, name), ours) == 0)
        env->put(env->context, name, NULL);
}
