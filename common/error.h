/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How the core reports failure: it returns false or NULL and leaves the cause with the caller. */
#ifndef SNUG_ERROR_H
#define SNUG_ERROR_H

#include <stdbool.h>

struct snug_error {
    char text[768];
};

/* Sets the cause, cut to fit. Returns false, so that a caller can `return snug_fail(...)`. */
bool snug_fail(struct snug_error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Puts where it happened before the cause that is already there. Returns false. */
bool snug_fail_within(struct snug_error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
