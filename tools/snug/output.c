/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/output.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/note.h"
#include "common/text.h"

const char *tone(enum tone wanted)
{
    static const char *const sequences[] = {"\033[0m", "\033[1m", "\033[32m", "\033[33m",
                                            "\033[31m"};
    const char *const refusal = getenv("NO_COLOR");
    const char *const terminal = getenv("TERM");

    if (!isatty(STDOUT_FILENO) || (refusal && *refusal) || !terminal || !strcmp(terminal, "dumb"))
        return "";
    return sequences[wanted];
}

struct shown shown(const char *raw)
{
    struct shown result;
    size_t length = 0;

    raw = raw ? raw : "";
    while (raw[length] >= ' ' && raw[length] <= '~')
        length++;
    snprintf(result.text, sizeof(result.text), "%s",
             raw[length] || length >= sizeof(result.text) ? snug_quote(raw).text : raw);
    return result;
}

struct shown shown_value(const char *words, const char *key)
{
    struct shown value = {""};

    snug_words_value(words, key, value.text, sizeof(value.text));
    return shown(value.text);
}

struct shown shown_duration(double seconds)
{
    struct shown result;

    if (seconds < 120)
        snprintf(result.text, sizeof(result.text), "%.0f s", seconds);
    else if (seconds < 2 * 3600)
        snprintf(result.text, sizeof(result.text), "%.0f min", seconds / 60);
    else if (seconds < 48 * 3600)
        snprintf(result.text, sizeof(result.text), "%.1f h", seconds / 3600);
    else
        snprintf(result.text, sizeof(result.text), "%.1f days", seconds / 86400);
    return result;
}

json_t *json_text(const char *raw)
{
    json_t *const text = raw ? json_string(raw) : json_null();

    return text ? text : json_string(snug_quote(raw).text);
}

json_t *json_limit(uint64_t value, uint64_t unlimited)
{
    return value == unlimited ? json_null() : json_integer((json_int_t)value);
}
