/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/memory.h"

#include <stdbool.h>
#include <string.h>

#include "tools/snug/command.h"

static void *or_exit(void *memory)
{
    if (!memory)
        exit(command_failed("out of memory"));
    return memory;
}

void *allocate(size_t count, size_t size)
{
    return or_exit(calloc(count ? count : 1, size));
}

char *duplicate(const char *text)
{
    return or_exit(strdup(text));
}

void *grow(void *array, size_t count, size_t size)
{
    const bool is_full = (count & (count - 1)) == 0;

    return is_full ? or_exit(reallocarray(array, count ? 2 * count : 1, size)) : array;
}
