/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Strict readers of single values, in Slurm's forms and any letter case. On failure `*value` is
 * unchanged and the error quotes the text and says what is allowed.
 */
#ifndef SNUG_VALUE_H
#define SNUG_VALUE_H

#include <stdbool.h>
#include <stdint.h>

#include "common/error.h"

#define SNUG_UNLIMITED UINT32_MAX

/* "unlimited" or "infinite". */
bool snug_is_unlimited(const char *text);

/* Decimal digits only, from `least` to `most`. */
bool snug_parse_count(const char *text, uint32_t least, uint32_t most, uint32_t *value,
                      struct snug_error *error);

/* Such as 25%, up to 10000%. */
bool snug_parse_percent(const char *text, uint32_t *percent);

/* The index of `text` in the NULL-terminated `choices`. */
bool snug_parse_choice(const char *text, const char *const *choices, uint32_t *value,
                       struct snug_error *error);

/* yes, true, on or 1; no, false, off or 0. */
bool snug_parse_flag(const char *text, bool *value, struct snug_error *error);

/* A decimal such as 2 or 1.25, from 1 to 1000, in thousandths. Whatever the locale. */
bool snug_parse_factor(const char *text, uint32_t *thousandths, struct snug_error *error);

/* M, M:S, H:M:S, D-H, D-H:M or D-H:M:S, in seconds. */
bool snug_parse_time(const char *text, uint32_t *seconds, struct snug_error *error);

/* Megabytes, or a number with K, M, G or T (a B may follow). Kilobytes are rounded up. */
bool snug_parse_size(const char *text, uint64_t *megabytes, struct snug_error *error);

#endif
