/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/bind/sets.h"

#include <stdlib.h>
#include <string.h>

#include "common/text.h"
#include "common/value.h"

/* hwloc's own reader takes "3-" as endless, and allocates for any number that it is given. */
static bool read_ranges(char *list, hwloc_bitmap_t set, struct snug_error *error)
{
    while (list) {
        char *range = strsep(&list, ",");
        uint32_t first;

        if (!snug_parse_count(strsep(&range, "-"), 0, UINT16_MAX, &first, error))
            return false;

        uint32_t last = first;

        if (range && !snug_parse_count(range, first, UINT16_MAX, &last, error))
            return false;
        if (hwloc_bitmap_set_range(set, first, (int)last) != 0)
            return snug_fail(error, "out of memory");
    }
    return true;
}

hwloc_bitmap_t snug_parse_set(const char *text, struct snug_error *error)
{
    char *const copy = strdup(text);
    hwloc_bitmap_t set = hwloc_bitmap_alloc();
    const bool is_read =
        copy && set ? read_ranges(copy, set, error) : snug_fail(error, "out of memory");

    free(copy);
    if (is_read)
        return set;
    hwloc_bitmap_free(set);
    snug_fail_within(error, "cannot read %s as a list such as 0-3,8", snug_quote(text).text);
    return NULL;
}

struct snug_set_text snug_format_set(hwloc_const_bitmap_t set)
{
    struct snug_set_text list;

    hwloc_bitmap_list_snprintf(list.text, sizeof(list.text), set);
    return list;
}
