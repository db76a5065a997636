/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/inventory/inventory.h"

#include <stdio.h>
#include <string.h>

#include "common/names.h"
#include "snug_config.h"

struct snug_unmarked snug_unmarked_parameter(const char *list)
{
    static const char separators[] = ", \t\"";
    struct snug_unmarked unmarked;

    while (list && *(list += strspn(list, separators))) {
        const size_t length = strcspn(list, separators);

        snprintf(unmarked.name, sizeof(unmarked.name), "%.*s", (int)length, list);
        unmarked.name[strcspn(unmarked.name, "=")] = '\0';
        if (*unmarked.name && !snug_names_have(SNUG_MARKED_PARAMETERS, unmarked.name))
            return unmarked;
        list += length;
    }
    return (struct snug_unmarked){""};
}

struct snug_unmarked snug_unmarked_in_source(void)
{
    return (struct snug_unmarked){SNUG_UNMARKED_IN_SOURCE};
}
