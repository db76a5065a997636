/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The variables that size thread pools. OpenMP, OpenBLAS, MKL, BLIS, numexpr and torch all obey
 * OMP_NUM_THREADS unless a variable of their own is set, and numba sizes its pool from the mask.
 * Any further variable would outrank what a program sets for itself, and joblib would not lower it
 * for its workers.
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

/* How much of the usual list to set. A site's list is always set whole. */
enum snug_thread_scope {
    SNUG_SCOPE_OWN_MASK,    /* OMP_NUM_THREADS */
    SNUG_SCOPE_SHARED_MASK, /* and NUMBA_NUM_THREADS, as the mask holds other tasks' cores too */
    SNUG_SCOPE_ALL,
};

/* auto, per-task, off or a count. */
bool snug_parse_threads(const char *text, uint32_t *threads, struct snug_error *error);

/* Names with commas between them. */
bool snug_parse_thread_variables(const char *text, struct snug_thread_variables *variables,
                                 struct snug_error *error);

/*
 * Sets the variables to `threads`, unless the user has given any library a count. An assignment
 * in `script` (a batch script's text, or NULL) counts too, where it could not override ours.
 */
void snug_offer_threads(const struct snug_env *env, const struct snug_thread_variables *variables,
                        enum snug_thread_scope scope, uint32_t threads, const char *script);

/* Removes the values that an outer script or task was given. */
void snug_withdraw_threads(const struct snug_env *env,
                           const struct snug_thread_variables *variables);

/* Records the job's cores on this host, and their CPUs, for the next function. 0 erases them. */
void snug_note_host_cores(const struct snug_env *env, uint32_t cores, uint32_t cpus);

/* For one of `ranks` that mpirun starts on this host, with `cpus` in its mask. */
void snug_offer_rank_threads(const struct snug_env *env,
                             const struct snug_thread_variables *variables, uint32_t ranks,
                             uint32_t cpus);

#endif
