/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/error.h"

#include <stdarg.h>

#include "common/text.h"

bool snug_fail(struct snug_error *error, const char *format, ...)
{
    struct snug_text text = snug_text_over(error->text, sizeof(error->text));
    va_list arguments;

    va_start(arguments, format);
    snug_text_vadd(&text, format, arguments);
    va_end(arguments);
    return false;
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
    return false;
}
