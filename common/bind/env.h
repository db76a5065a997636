/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A job's environment, and the markers that tell the values that we set there from the user's. */
#ifndef SNUG_BIND_ENV_H
#define SNUG_BIND_ENV_H

#include <stdbool.h>
#include <stdint.h>

struct snug_env {
    void *context;
    /* NULL if unset. The text lasts until that variable changes. */
    const char *(*get)(void *context, const char *name);
    /* A value of NULL removes the variable. */
    void (*put)(void *context, const char *name, const char *value);
};

/* The calling process's own. */
extern const struct snug_env snug_process_env;

/* An empty string if the variable is unset. */
const char *snug_env_text(const struct snug_env *env, const char *name);

/* 0 unless the variable holds a whole number. */
uint32_t snug_env_number(const struct snug_env *env, const char *name);

/* 0 removes the variable. */
void snug_env_put_number(const struct snug_env *env, const char *name, uint32_t number);

/*
 * Removes a variable that snug set for an outer script or task, unless the user changed it.
 * `marker` holds the value that was set. Its name starts with SLURM_, so that Slurm passes it on
 * whatever --export says.
 */
void snug_env_unset_default(const struct snug_env *env, const char *marker, const char *name);

#endif
