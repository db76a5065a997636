/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/text.h"

#include <stdio.h>

struct snug_text snug_text_over(char *buffer, size_t size)
{
    buffer[0] = '\0';
    return (struct snug_text){.data = buffer, .size = size};
}

void snug_text_vadd(struct snug_text *text, const char *format, va_list arguments)
{
    const size_t room = text->size - text->length;
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): every caller has run va_start. */
    const int wanted = vsnprintf(text->data + text->length, room, format, arguments);

    if (wanted < 0) {
        text->data[text->length] = '\0';
        text->truncated = true;
    } else if ((size_t)wanted >= room) {
        text->length = text->size - 1;
        text->truncated = true;
    } else {
        text->length += (size_t)wanted;
    }
}

void snug_text_add(struct snug_text *text, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    snug_text_vadd(text, format, arguments);
    va_end(arguments);
}

struct snug_quoted snug_quote(const char *raw)
{
    struct snug_quoted quoted;
    struct snug_text text = snug_text_over(quoted.text, sizeof(quoted.text));
    const size_t longest_ending = sizeof("\\xNN...\"");

    snug_text_add(&text, "\"");
    for (const unsigned char *byte = (const unsigned char *)raw; byte && *byte; byte++) {
        if (text.length + longest_ending > text.size) {
            snug_text_add(&text, "...");
            break;
        }
        if (*byte == '"' || *byte == '\\')
            snug_text_add(&text, "\\%c", *byte);
        else if (*byte < ' ' || *byte > '~')
            snug_text_add(&text, "\\x%02x", *byte);
        else
            snug_text_add(&text, "%c", *byte);
    }
    snug_text_add(&text, "\"");
    return quoted;
}

const char *snug_plural(unsigned long long count)
{
    return count == 1 ? "" : "s";
}
