/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/note.h"

#include <stdio.h>
#include <string.h>

#include "common/value.h"

struct span {
    const char *start; /* at the opening bracket */
    const char *words;
    const char *end; /* at the closing one */
};

/* The first `stop` outside quotes, or the end of the text. */
static const char *find_unquoted(const char *cursor, char stop)
{
    for (bool in_quotes = false; *cursor && (in_quotes || *cursor != stop); cursor++) {
        if (*cursor == '"')
            in_quotes = !in_quotes;
        else if (*cursor == '\\' && cursor[1])
            cursor++;
    }
    return cursor;
}

static bool find_note(const char *comment, const char *tag, struct span *span)
{
    const size_t length = strlen(tag);

    for (const char *start = comment; start && (start = strchr(start, '[')); start++) {
        if (strncmp(start + 1, tag, length) != 0 || strncmp(start + 1 + length, ": ", 2) != 0)
            continue;
        span->start = start;
        span->words = start + length + strlen("[: ");
        span->end = find_unquoted(span->words, ']');
        if (*span->end)
            return true;
    }
    return false;
}

bool snug_note_read(const char *comment, const char *tag, char *words, size_t size)
{
    struct span span;
    const bool found = find_note(comment, tag, &span);

    snprintf(words, size, "%.*s", found ? (int)(span.end - span.words) : 0,
             found ? span.words : "");
    return found;
}

char *snug_note_write(const char *comment, const char *tag, const char *words)
{
    const char *const before = comment ? comment : "";
    int length = (int)strlen(before);
    const char *after = "";
    const char *gap = length ? " " : "";
    struct span span;
    char *result;

    if (find_note(before, tag, &span)) {
        length = (int)(span.start - before);
        after = span.end + 1;
        gap = "";
        /* A note that goes takes one neighbouring space with it. */
        if (!words && length && before[length - 1] == ' ')
            length--;
        else if (!words && *after == ' ')
            after++;
    }
    if (words)
        length = asprintf(&result, "%.*s%s[%s: %s]%s", length, before, gap, tag, words, after);
    else
        length = asprintf(&result, "%.*s%s", length, before, after);
    return length < 0 ? NULL : result;
}

bool snug_words_value(const char *words, const char *key, char *value, size_t size)
{
    const size_t length = strlen(key);

    for (const char *end; *words; words = *end ? end + 1 : end) {
        end = find_unquoted(words, ' ');
        if (strncmp(words, key, length) != 0 || words[length] != '=')
            continue;

        const char *const start = words + length + 1;
        const int quotes = end - start >= 2 && *start == '"' && end[-1] == '"';

        snprintf(value, size, "%.*s", (int)(end - start) - 2 * quotes, start + quotes);
        return true;
    }
    return false;
}

bool snug_words_number(const char *words, const char *key, uint32_t *number)
{
    char digits[16];
    struct snug_error ignored;

    return snug_words_value(words, key, digits, sizeof(digits)) &&
           snug_parse_count(digits, 0, UINT32_MAX, number, &ignored);
}
