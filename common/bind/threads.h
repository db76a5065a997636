/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The variables that size thread pools. They are set only on request: most libraries size
 * themselves from the CPU mask, launchers such as torchrun and joblib take a variable for the
 * user's order to each worker, and GROMACS dies of one that disagrees with its options.
 */
#ifndef SNUG_BIND_THREADS_H
#define SNUG_BIND_THREADS_H

#include <stdbool.h>
#include <stdint.h>

#include "common/bind/env.h"
#include "common/error.h"

#define SNUG_THREADS_AUTO 0
#define SNUG_THREADS_PER_TASK (UINT32_MAX - 1)
#define SNUG_THREADS_OFF UINT32_MAX
#define SNUG_MOST_THREAD_VARIABLES 32
#define SNUG_LONGEST_THREAD_VARIABLE 63

struct snug_thread_variables {
    bool is_from_site;
    uint32_t count;
    char names[SNUG_MOST_THREAD_VARIABLES][SNUG_LONGEST_THREAD_VARIABLE + 1];
};

extern const struct snug_thread_variables snug_usual_thread_variables;

/* auto, per-task, off or a count. */
bool snug_parse_threads(const char *text, uint32_t *threads, struct snug_error *error);

/* Names with commas between them. */
bool snug_parse_thread_variables(const char *text, struct snug_thread_variables *variables,
                                 struct snug_error *error);

/*
 * Sets the variables to `threads`, unless the user has given any library a count. An assignment in
 * `script` counts too, because our OPENBLAS_NUM_THREADS would outrank its OMP_NUM_THREADS.
 */
void snug_offer_threads(const struct snug_env *env, const struct snug_thread_variables *variables,
                        uint32_t threads, const char *script);

/* Removes the values that an outer script or task was given. */
void snug_withdraw_threads(const struct snug_env *env,
                           const struct snug_thread_variables *variables);

#endif
