/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/names.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "common/minmax.h"
#include "common/text.h"

#define DIGITS "0123456789"

/* Matching backtracks once for each pair of brackets in a name. */
enum { MOST_DIGITS = 9, MOST_BRACKETS = 4 };

struct range {
    uint32_t first;
    uint32_t last;
    size_t width; /* numbers are padded with zeros to this many digits */
};

static bool is_name_character(char character)
{
    return character > ' ' && character <= '~' && !strchr(",=\"'[];\\", character);
}

bool snug_names_check(const char *list, struct snug_error *error)
{
    for (const char *cursor = list;; cursor++) {
        const char *const start = cursor;

        while (is_name_character(*cursor))
            cursor++;
        if (cursor == start || (*cursor && *cursor != ','))
            return snug_fail(error, "%s is not a name, or names separated by commas",
                             snug_quote(list).text);
        if (!*cursor)
            return true;
    }
}

bool snug_names_have(const char *list, const char *name)
{
    const size_t length = strlen(name);

    for (const char *cursor = list;; cursor++) {
        const size_t span = strcspn(cursor, ",");

        if (span == length && strncasecmp(cursor, name, length) == 0)
            return true;
        cursor += span;
        if (!*cursor)
            return false;
    }
}

static uint32_t number_of(const char *digits, size_t count)
{
    uint32_t number = 0;

    for (size_t i = 0; i < count; i++)
        number = number * 10 + (uint32_t)(digits[i] - '0');
    return number;
}

/* Reads "7" or "01-12", and returns what follows it, or NULL. */
static const char *read_range(const char *cursor, struct range *range)
{
    size_t count = strspn(cursor, DIGITS);

    if (count == 0 || count > MOST_DIGITS)
        return NULL;
    range->width = count;
    range->first = range->last = number_of(cursor, count);
    cursor += count;
    if (*cursor != '-')
        return cursor;
    count = strspn(++cursor, DIGITS);
    if (count == 0 || count > MOST_DIGITS)
        return NULL;
    range->last = number_of(cursor, count);
    return range->last >= range->first ? cursor + count : NULL;
}

/*
 * Returns the comma or the end that follows one host pattern, or NULL if it is malformed. `*hosts`
 * is how many it names, up to UINT32_MAX.
 */
static const char *skip_pattern(const char *cursor, uint64_t *hosts)
{
    const char *const start = cursor;
    struct range range;

    *hosts = 1;
    for (int brackets = 0; *cursor && *cursor != ','; cursor++) {
        uint64_t numbers = 0;

        if (is_name_character(*cursor))
            continue;
        if (*cursor != '[' || ++brackets > MOST_BRACKETS)
            return NULL;
        do {
            cursor = read_range(cursor + 1, &range);
            if (!cursor)
                return NULL;
            numbers = snug_min64(numbers + range.last - range.first + 1, UINT32_MAX);
        } while (*cursor == ',');
        if (*cursor != ']')
            return NULL;
        *hosts = snug_min64(*hosts * numbers, UINT32_MAX);
    }
    return cursor == start ? NULL : cursor;
}

static bool is_list_within(const char *list, uint64_t most)
{
    for (uint64_t all = 0, hosts;; list++) {
        list = skip_pattern(list, &hosts);
        all += hosts;
        if (!list || all > most)
            return false;
        if (!*list)
            return true;
    }
}

bool snug_hosts_check(const char *list, struct snug_error *error)
{
    return is_list_within(list, UINT64_MAX) ||
           snug_fail(error, "%s is not a host list such as n[1-4,7],gpu01", snug_quote(list).text);
}

bool snug_hosts_within(const char *list, uint32_t most)
{
    return is_list_within(list, most);
}

static bool brackets_have(const char *brackets, const char *digits, size_t count)
{
    const uint32_t number = number_of(digits, count);
    struct range range;

    while (*brackets != ']' && (brackets = read_range(brackets + 1, &range))) {
        const bool padded_alike = count == range.width || (count > range.width && *digits != '0');

        if (padded_alike && number >= range.first && number <= range.last)
            return true;
    }
    return false;
}

/* NOLINTNEXTLINE(misc-no-recursion): at most MOST_BRACKETS deep. */
static bool pattern_matches(const char *pattern, const char *host)
{
    for (; *pattern && *pattern != ',' && *pattern != '['; pattern++, host++) {
        if (tolower((unsigned char)*pattern) != tolower((unsigned char)*host))
            return false;
    }
    if (*pattern != '[')
        return *host == '\0';

    const size_t digits = strspn(host, DIGITS);

    for (size_t count = 1; count <= digits && count <= MOST_DIGITS; count++) {
        if (brackets_have(pattern, host, count) &&
            pattern_matches(strchr(pattern, ']') + 1, host + count))
            return true;
    }
    return false;
}

bool snug_hosts_have(const char *list, const char *host)
{
    uint64_t ignored;

    for (const char *cursor = list; !pattern_matches(cursor, host); cursor++) {
        cursor = skip_pattern(cursor, &ignored);
        if (!cursor || !*cursor)
            return false;
    }
    return true;
}
