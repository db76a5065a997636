/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Building text in a fixed buffer, and making other people's text safe to put in it. */
#ifndef SNUG_TEXT_H
#define SNUG_TEXT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

/* Always terminated. What does not fit is dropped, and `truncated` says so. */
struct snug_text {
    char *data;
    size_t size;
    size_t length;
    bool truncated;
};

/* Starts an empty text in the caller's buffer, whose size is at least 1. */
struct snug_text snug_text_over(char *buffer, size_t size);

void snug_text_add(struct snug_text *text, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void snug_text_vadd(struct snug_text *text, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

struct snug_quoted {
    char text[160];
};

/*
 * `raw` in double quotes, as printable ASCII on one line: `"` and `\` get a backslash, other
 * bytes become \xNN, and a long text ends in `...`. NULL reads as empty. The result may be used
 * within the calling expression: printf("%s", snug_quote(name).text).
 */
struct snug_quoted snug_quote(const char *raw);

/* "s" unless the count is 1. */
const char *snug_plural(unsigned long long count);

#endif
