/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The variables that size thread pools. */
#ifndef SNUG_BIND_THREADS_H
#define SNUG_BIND_THREADS_H

#include <stdbool.h>
#include <stdint.h>

#include "common/bind/env.h"
#include "common/error.h"

#define SNUG_THREADS_AUTO 0
#define SNUG_THREADS_OFF UINT32_MAX
#define SNUG_MOST_THREAD_VARIABLES 32
#define SNUG_LONGEST_THREAD_VARIABLE 63

struct snug_thread_variables {
    uint32_t count;
    char names[SNUG_MOST_THREAD_VARIABLES][SNUG_LONGEST_THREAD_VARIABLE + 1];
};

extern const struct snug_thread_variables snug_usual_thread_variables;

/* auto, off or a count. */
bool snug_parse_threads(const char *text, uint32_t *threads, struct snug_error *error);

/* Names with commas between them. */
bool snug_parse_thread_variables(const char *text, struct snug_thread_variables *variables,
                                 struct snug_error *error);

/*
 * Offers `threads` in each variable. Libraries rank the variables differently, so ours could
 * override any of the user's: none is offered if one has a value, or if `script` (the text of a
 * batch script, or NULL) is going to give it one.
 */
void snug_offer_threads(const struct snug_env *env, const struct snug_thread_variables *variables,
                        uint32_t threads, const char *script);

/* Removes the values that an outer script or task was given. */
void snug_withdraw_threads(const struct snug_env *env,
                           const struct snug_thread_variables *variables);

#endif
