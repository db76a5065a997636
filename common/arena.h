/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Memory that is freed all at once, so that the results of a decision need no release each. */
#ifndef SNUG_ARENA_H
#define SNUG_ARENA_H

#include <stddef.h>

/* Starts as {0}. */
struct snug_arena {
    struct snug_block *latest;
};

/* Zeroed. */
void *snug_arena_allocate(struct snug_arena *arena, size_t count, size_t size)
    __attribute__((returns_nonnull));

/* Not zeroed, so what is never written costs nothing. */
void *snug_arena_reserve(struct snug_arena *arena, size_t count, size_t size)
    __attribute__((returns_nonnull));

void *snug_arena_copy(struct snug_arena *arena, const void *items, size_t count, size_t size)
    __attribute__((returns_nonnull));

/* The arena may be used again. */
void snug_arena_clear(struct snug_arena *arena);

#endif
