/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/arena.h"

#include <string.h>

#include "common/array.h"

struct snug_block {
    struct snug_block *earlier;
    max_align_t data[];
};

void *snug_arena_reserve(struct snug_arena *arena, size_t count, size_t size)
{
    size_t bytes;
    struct snug_block *const block = __builtin_mul_overflow(count, size, &bytes) ||
                                             __builtin_add_overflow(bytes, sizeof(*block), &bytes)
                                         ? NULL
                                         : malloc(bytes);

    if (!block)
        snug_out_of_memory();
    block->earlier = arena->latest;
    arena->latest = block;
    return block->data;
}

void *snug_arena_allocate(struct snug_arena *arena, size_t count, size_t size)
{
    return memset(snug_arena_reserve(arena, count, size), 0, count * size);
}

void *snug_arena_copy(struct snug_arena *arena, const void *items, size_t count, size_t size)
{
    void *const copy = snug_arena_reserve(arena, count, size);

    return count ? memcpy(copy, items, count * size) : copy;
}

void snug_arena_clear(struct snug_arena *arena)
{
    while (arena->latest) {
        struct snug_block *const block = arena->latest;

        arena->latest = block->earlier;
        free(block);
    }
}
