/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Colour, and showing other people's text and common quantities. */
#ifndef SNUG_OUTPUT_H
#define SNUG_OUTPUT_H

#include <jansson.h>
#include <stdint.h>

enum tone { TONE_PLAIN, TONE_BOLD, TONE_GOOD, TONE_WARNING, TONE_BAD };

/* The escape sequence for a tone if standard output is a terminal that wants colour, else "". */
const char *tone(enum tone wanted);

/* Like struct snug_quoted, these may be used within the calling expression. */
struct shown {
    char text[512];
};

/* `raw` itself if it is printable ASCII, and otherwise snug_quote(raw). NULL reads as empty. */
struct shown shown(const char *raw);

/* That of `key` in a decision or a note; "" if it has none. */
struct shown shown_value(const char *words, const char *key);

/* "45 s", "12 min", "3.5 h" or "2.0 days" */
struct shown shown_duration(double seconds);

/* null for NULL. What is not UTF-8 is given as snug_quote(raw). */
json_t *json_text(const char *raw);

/* null for `unlimited`. */
json_t *json_limit(uint64_t value, uint64_t unlimited);

#endif
