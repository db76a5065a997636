/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/value.h"

#include <ctype.h>
#include <stddef.h>
#include <string.h>
#include <strings.h>

#include "common/text.h"

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR };

/* Reads the digits at *cursor and moves past them. Fails on none, and past 32 bits. */
static bool take_number(const char **cursor, uint64_t *number)
{
    const char *const start = *cursor;

    for (*number = 0; **cursor >= '0' && **cursor <= '9'; (*cursor)++) {
        *number = *number * 10 + (uint64_t)(**cursor - '0');
        if (*number > UINT32_MAX)
            return false;
    }
    return *cursor != start;
}

bool snug_is_unlimited(const char *text)
{
    return strcasecmp(text, "unlimited") == 0 || strcasecmp(text, "infinite") == 0;
}

bool snug_parse_count(const char *text, uint32_t least, uint32_t most, uint32_t *value,
                      struct snug_error *error)
{
    const char *cursor = text;
    uint64_t number;

    if (!take_number(&cursor, &number) || *cursor || number < least || number > most)
        return snug_fail(error, "%s is not a whole number from %u to %u", snug_quote(text).text,
                         least, most);
    *value = (uint32_t)number;
    return true;
}

bool snug_parse_percent(const char *text, uint32_t *percent)
{
    const size_t length = strspn(text, "0123456789");
    char digits[16];
    struct snug_error ignored;

    if (length >= sizeof(digits) || strcmp(text + length, "%") != 0)
        return false;
    memcpy(digits, text, length);
    digits[length] = '\0';
    return snug_parse_count(digits, 0, 10000, percent, &ignored);
}

bool snug_parse_choice(const char *text, const char *const *choices, uint32_t *value,
                       struct snug_error *error)
{
    char allowed[256];
    struct snug_text list = snug_text_over(allowed, sizeof(allowed));

    for (uint32_t i = 0; choices[i]; i++) {
        if (strcasecmp(text, choices[i]) == 0) {
            *value = i;
            return true;
        }
        snug_text_add(&list, "%s%s", i == 0 ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
    }
    return snug_fail(error, "%s is not one of %s", snug_quote(text).text, allowed);
}

bool snug_parse_flag(const char *text, bool *value, struct snug_error *error)
{
    static const char *const no_yes_pairs[] = {"no", "yes", "false", "true", "off",
                                               "on", "0",   "1",     NULL};
    uint32_t index;

    if (!snug_parse_choice(text, no_yes_pairs, &index, error))
        return snug_fail(error, "%s is neither yes nor no", snug_quote(text).text);
    *value = index % 2 == 1;
    return true;
}

bool snug_parse_factor(const char *text, uint32_t *thousandths, struct snug_error *error)
{
    const char *cursor = text;
    uint64_t number;
    const bool has_whole_part = take_number(&cursor, &number);

    number *= 1000;
    if (has_whole_part && *cursor == '.' && isdigit((unsigned char)cursor[1])) {
        cursor++;
        for (uint64_t place = 100; place > 0 && isdigit((unsigned char)*cursor); place /= 10)
            number += place * (uint64_t)(*cursor++ - '0');
    }
    if (!has_whole_part || *cursor || number < 1000 || number > 1000000)
        return snug_fail(error,
                         "%s is not a number from 1 to 1000 with at most three decimals, "
                         "such as 2 or 1.5",
                         snug_quote(text).text);
    *thousandths = (uint32_t)number;
    return true;
}

static bool read_time(const char *cursor, uint64_t *seconds)
{
    static const uint64_t units[] = {HOUR, MINUTE, 1};
    const bool has_days = strchr(cursor, '-') != NULL;
    uint64_t days = 0;
    uint64_t fields[3];
    size_t count = 0;

    if (has_days && (!take_number(&cursor, &days) || *cursor++ != '-'))
        return false;
    for (;; cursor++) {
        if (count == 3 || !take_number(&cursor, &fields[count++]))
            return false;
        if (*cursor != ':')
            break;
    }

    /* Without days, a time of one or two fields starts at the minutes. */
    const size_t first_unit = has_days || count == 3 ? 0 : 1;

    *seconds = days * DAY;
    for (size_t i = 0; i < count; i++)
        *seconds += fields[i] * units[first_unit + i];
    return *cursor == '\0' && *seconds < SNUG_UNLIMITED;
}

bool snug_parse_time(const char *text, uint32_t *seconds, struct snug_error *error)
{
    uint64_t total;

    if (!read_time(text, &total))
        return snug_fail(error,
                         "%s is not a time: minutes, minutes:seconds, hours:minutes:seconds "
                         "or days-hours[:minutes[:seconds]]",
                         snug_quote(text).text);
    *seconds = (uint32_t)total;
    return true;
}

static bool read_size(const char *cursor, uint64_t *megabytes)
{
    static const char units[] = "KMGT";
    uint64_t number;

    if (!take_number(&cursor, &number))
        return false;

    const char *const unit = strchr(units, *cursor ? toupper((unsigned char)*cursor++) : 'M');

    if (!unit || (*cursor && strcasecmp(cursor, "B") != 0))
        return false;
    *megabytes = ((number << (10 * (unit - units))) + 1023) / 1024;
    return true;
}

bool snug_parse_size(const char *text, uint64_t *megabytes, struct snug_error *error)
{
    return read_size(text, megabytes) ||
           snug_fail(error, "%s is not a size: megabytes, or a whole number with K, M, G or T",
                     snug_quote(text).text);
}
