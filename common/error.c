/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/error.h"

#include <stdarg.h>

#include "common/text.h"

/* A file's name may hold anything. Returns false. */
static bool keep_to_one_line(struct snug_error *error)
{
    for (char *byte = error->text; *byte; byte++) {
        if ((unsigned char)*byte < ' ' || *byte == '\x7f')
            *byte = '?';
    }
    return false;
}

bool snug_fail(struct snug_error *error, const char *format, ...)
{
    struct snug_text text = snug_text_over(error->text, sizeof(error->text));
    va_list arguments;

    va_start(arguments, format);
    snug_text_vadd(&text, format, arguments);
    va_end(arguments);
    return keep_to_one_line(error);
}

bool snug_fail_within(struct snug_error *error, const char *format, ...)
{
    const struct snug_error cause = *error;
    struct snug_text text = snug_text_over(error->text, sizeof(error->text));
    va_list arguments;

    va_start(arguments, format);
    snug_text_vadd(&text, format, arguments);
    va_end(arguments);
    snug_text_add(&text, ": %s", cause.text);
    return keep_to_one_line(error);
}
