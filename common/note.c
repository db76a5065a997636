/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/note.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/minmax.h"
#include "common/text.h"
#include "common/value.h"

/* How every note starts. None holds this again, so no text around a note can change its reading. */
#define OPENING "[snug"

/* What looks like the start of a note. */
struct span {
    const char *start; /* at the opening bracket */
    const char *colon;
    const char *end; /* at the closing bracket; NULL if this is no note after all */
};

/* The first `stop` outside quotes, or `end`. */
static const char *find_unquoted(const char *cursor, const char *end, char stop)
{
    for (bool in_quotes = false; cursor < end && (in_quotes || *cursor != stop); cursor++) {
        if (*cursor == '"')
            in_quotes = !in_quotes;
        else if (*cursor == '\\' && cursor + 1 < end)
            cursor++;
    }
    return cursor;
}

static const char *find_closing(const char *words)
{
    const char *const next = strstr(words, OPENING);
    const size_t length = next ? (size_t)(next - words) : strlen(words);
    const char *const end = words + snug_min64(length, SNUG_LONGEST_NOTE + 1);
    const char *const closing = find_unquoted(words, end, ']');

    return closing < end ? closing : NULL;
}

static bool next_span(const char *from, struct span *span)
{
    while ((span->start = strstr(from, OPENING))) {
        from = span->start + 1;
        span->colon = from + strspn(from, "abcdefghijklmnopqrstuvwxyz-");
        if (*span->colon == ':') {
            span->end = span->colon[1] == ' ' ? find_closing(span->colon + 2) : NULL;
            return true;
        }
    }
    return false;
}

static bool is_note_of(const struct span *span, const char *tag)
{
    return span->end && span->start + 1 + strlen(tag) == span->colon &&
           strncmp(span->start + 1, tag, strlen(tag)) == 0;
}

bool snug_note_read(const char *comment, const char *tag, char *words, size_t size)
{
    struct span span;

    *words = '\0';
    for (; comment && next_span(comment, &span); comment = span.colon) {
        if (is_note_of(&span, tag)) {
            snprintf(words, size, "%.*s", (int)(span.end - span.colon - 2), span.colon + 2);
            return true;
        }
    }
    return false;
}

static bool would_read_back(const char *words)
{
    char closed[SNUG_LONGEST_NOTE + sizeof("]")];
    const int length = snprintf(closed, sizeof(closed), "%s]", words);

    return length < (int)sizeof(closed) && find_closing(closed) == closed + length - 1;
}

/* A note that goes takes one neighbouring space with it, but never joins two words. */
static const char *close_gap(struct snug_text *text, const char *after)
{
    if (text->length == 0)
        return after + (*after == ' ');

    const bool follows_space = text->data[text->length - 1] == ' ';
    const bool precedes_word = *after && !isspace((unsigned char)*after);

    if (follows_space && !precedes_word)
        text->data[--text->length] = '\0';
    else if (!follows_space && precedes_word)
        snug_text_add(text, " ");
    return after;
}

char *snug_note_write(const char *comment, const char *tag, const char *words)
{
    const char *rest = comment ? comment : "";
    const size_t size = strlen(rest) + strlen(tag) + SNUG_LONGEST_NOTE + sizeof(" [: ]");
    char *const result = malloc(size);

    if (!result)
        return NULL;

    struct snug_text text = snug_text_over(result, size);
    const char *unwritten = words && would_read_back(words) ? words : NULL;

    for (struct span span; next_span(rest, &span);) {
        if (!is_note_of(&span, tag)) {
            /* Left as it is, an unfinished note could be completed by a later change. */
            snug_text_add(&text, "%.*s%c", (int)(span.start - rest), rest, span.end ? '[' : '(');
            rest = span.start + 1;
            continue;
        }
        snug_text_add(&text, "%.*s", (int)(span.start - rest), rest);
        if (unwritten)
            snug_text_add(&text, "[%s: %s]", tag, unwritten);
        rest = unwritten ? span.end + 1 : close_gap(&text, span.end + 1);
        unwritten = NULL;
    }
    snug_text_add(&text, "%s", rest);
    if (unwritten)
        snug_text_add(&text, "%s[%s: %s]", text.length ? " " : "", tag, unwritten);
    return result;
}

bool snug_words_value(const char *words, const char *key, char *value, size_t size)
{
    const size_t length = strlen(key);
    const char *const last = words + strlen(words);

    for (const char *end; *words; words = *end ? end + 1 : end) {
        end = find_unquoted(words, last, ' ');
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
           strlen(digits) < sizeof(digits) - 1 &&
           snug_parse_count(digits, 0, UINT32_MAX, number, &ignored);
}
