/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/array.h"

#include <string.h>

static void *required(void *memory)
{
    if (!memory)
        snug_out_of_memory();
    return memory;
}

void *snug_allocate(size_t count, size_t size)
{
    return required(calloc(count ? count : 1, size));
}

void *snug_grow(void *items, size_t count, size_t size)
{
    return required(snug_try_grow(items, count, size));
}

char *snug_duplicate(const char *text)
{
    return required(strdup(text));
}

void *snug_insert_at(void *items, size_t count, size_t size, size_t index)
{
    char *const grown = snug_grow(items, count, size);

    memmove(grown + (index + 1) * size, grown + index * size, (count - index) * size);
    return grown;
}

void snug_remove_at(void *items, size_t count, size_t size, size_t index)
{
    char *const place = (char *)items + index * size;

    memmove(place, place + size, (count - index - 1) * size);
}
