/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The one growable array, and allocation for callers that cannot go on without memory. */
#ifndef SNUG_ARRAY_H
#define SNUG_ARRAY_H

#include <stdlib.h>

/*
 * Returns `items`, of which there are `count`, with room for one more. An array starts as NULL and
 * needs no capacity: it doubles whenever its count is a power of two. Returns NULL, and leaves the
 * array as it was, if memory runs out.
 */
static inline void *snug_try_grow(void *items, size_t count, size_t size)
{
    return count & (count - 1) ? items : reallocarray(items, count ? 2 * count : 1, size);
}

/* Each program that uses the functions below defines this. The plugins do as xmalloc() does. */
_Noreturn void snug_out_of_memory(void);

/* Release the results with free(). */
void *snug_allocate(size_t count, size_t size) __attribute__((returns_nonnull)); /* zeroed */
void *snug_grow(void *items, size_t count, size_t size) __attribute__((returns_nonnull));
char *snug_duplicate(const char *text) __attribute__((returns_nonnull));

/* Opens a place at `index` in an array of `count` items, or closes the one there. */
void *snug_insert_at(void *items, size_t count, size_t size, size_t index)
    __attribute__((returns_nonnull));
void snug_remove_at(void *items, size_t count, size_t size, size_t index);

/* For a struct with the members `items` and `count`. */
#define SNUG_APPEND(array, ...)                                                          \
    do {                                                                                 \
        (array).items =                                                                  \
            snug_grow((array).items, (array).count, sizeof(__typeof__(*(array).items))); \
        (array).items[(array).count++] = (__VA_ARGS__);                                  \
    } while (0)

#endif
