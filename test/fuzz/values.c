/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Counts, times, sizes, factors and sets against the C library's reading, and quoting. */
#include <math.h>

#include "common/bind/gpus.h"
#include "common/bind/sets.h"
#include "common/text.h"
#include "common/value.h"
#include "test/fuzz/fuzz.h"

enum { UNTOUCHED = 12345 };

static void try_count(const char *text)
{
    const unsigned long long expected = strtoull(text, NULL, 10);
    const bool is_valid = *text && !text[strspn(text, "0123456789")] && expected <= UINT32_MAX;
    struct snug_error error = {""};
    uint32_t count = UNTOUCHED;

    require(outcome(snug_parse_count(text, 0, UINT32_MAX, &count, &error), &error) == is_valid);
    require(count == (is_valid ? expected : UNTOUCHED));
}

static void try_factor(const char *text)
{
    struct snug_error error = {""};
    uint32_t thousandths = UNTOUCHED;
    const bool is_read = outcome(snug_parse_factor(text, &thousandths, &error), &error);

    require(thousandths == (is_read ? round(strtod(text, NULL) * 1000) : UNTOUCHED));
}

static double seconds_in(const char *text)
{
    const char *const dash = strchr(text, '-');
    const bool has_three_fields = strchr(text, ':') != strrchr(text, ':');
    double seconds = dash ? strtod(text, NULL) * 86400 : 0;
    double unit = dash || has_three_fields ? 3600 : 60;

    for (const char *field = dash ? dash + 1 : text; field;) {
        seconds += strtod(field, NULL) * unit;
        unit /= 60;
        field = strchr(field, ':') ? strchr(field, ':') + 1 : NULL;
    }
    return seconds;
}

static void try_time(const char *text)
{
    struct snug_error error = {""};
    uint32_t seconds = UNTOUCHED;
    const bool is_read = outcome(snug_parse_time(text, &seconds, &error), &error);

    require(seconds == (is_read ? seconds_in(text) : UNTOUCHED) && seconds != SNUG_UNLIMITED);
}

static void try_size(const char *text)
{
    const double unit = strpbrk(text, "Kk")   ? 1.0 / 1024
                        : strpbrk(text, "Gg") ? 1024
                        : strpbrk(text, "Tt") ? 1024 * 1024
                                              : 1;
    struct snug_error error = {""};
    uint64_t megabytes = UNTOUCHED;
    const bool is_read = outcome(snug_parse_size(text, &megabytes, &error), &error);

    require((double)megabytes == (is_read ? ceil(strtod(text, NULL) * unit) : UNTOUCHED));
}

static void try_set(const char *text)
{
    struct snug_error error = {""};
    hwloc_bitmap_t set = snug_parse_set(text, &error);
    snug_gpu_set gpus;

    if (!outcome(set, &error))
        return;

    hwloc_bitmap_t again = snug_parse_set(snug_format_set(set).text, &error);
    const bool are_gpus = outcome(snug_parse_gpus(text, &gpus, &error), &error);

    require(again && hwloc_bitmap_isequal(set, again));
    require(are_gpus == (hwloc_bitmap_last(set) < SNUG_MOST_GPUS));
    require(!are_gpus || __builtin_popcountll(gpus) == hwloc_bitmap_weight(set));
    hwloc_bitmap_free(set);
    hwloc_bitmap_free(again);
}

/* Undoing the escapes gives the text, or its start and then "...". */
static void try_quoting(const char *text)
{
    const struct snug_quoted quoted = snug_quote(text);
    const char *cursor = quoted.text + 1;

    require(is_plain(quoted.text) && *quoted.text == '"');
    for (; *cursor != '"' && strcmp(cursor, "...\"") != 0; cursor++, text++) {
        const bool is_escaped = *cursor == '\\';
        char byte = *(cursor += is_escaped);

        if (is_escaped && byte == 'x') {
            byte = (char)strtoul((char[]){cursor[1], cursor[2], '\0'}, NULL, 16);
            cursor += 2;
        }
        require(byte && byte == *text);
    }
    require(*cursor == '.' ? *text != '\0' : !cursor[1] && !*text);
}

void fuzz_values(const struct input *input)
{
    try_count(input->parts[0]);
    try_factor(input->parts[0]);
    try_time(input->parts[0]);
    try_size(input->parts[0]);
    try_set(input->parts[0]);
    try_quoting(input->parts[0]);
}
