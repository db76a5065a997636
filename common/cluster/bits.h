/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A set of nodes or of a node's cores. The caller keeps the size, in bits; those past it are 0. */
#ifndef SNUG_BITS_H
#define SNUG_BITS_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "common/arena.h"
#include "common/array.h"

typedef uint64_t snug_bits;

/* Large enough for any node, since Slurm counts its cores in 16 bits. */
typedef snug_bits snug_core_map[(UINT16_MAX + 1) / 64];

static inline size_t snug_bits_words(uint32_t size)
{
    return ((size_t)size + 63) / 64;
}

/* Empty, and for free(). */
static inline snug_bits *snug_bits_create(uint32_t size)
{
    return snug_allocate(snug_bits_words(size), sizeof(snug_bits));
}

/* Empty. */
static inline snug_bits *snug_bits_in(struct snug_arena *arena, uint32_t size)
{
    return snug_arena_allocate(arena, snug_bits_words(size), sizeof(snug_bits));
}

static inline snug_bits *snug_bits_clone(struct snug_arena *arena, const snug_bits *bits,
                                         uint32_t size)
{
    return snug_arena_copy(arena, bits, snug_bits_words(size), sizeof(*bits));
}

static inline bool snug_bits_has(const snug_bits *bits, uint32_t index)
{
    return (bits[index / 64] >> index % 64) & 1;
}

static inline void snug_bits_put(snug_bits *bits, uint32_t index, bool value)
{
    bits[index / 64] = (bits[index / 64] & ~(1ULL << index % 64)) | (snug_bits)value << index % 64;
}

static inline void snug_bits_fill(snug_bits *bits, uint32_t size, bool value)
{
    memset(bits, value ? 0xff : 0, snug_bits_words(size) * sizeof(*bits));
    if (size % 64)
        bits[size / 64] &= (1ULL << size % 64) - 1;
}

static inline void snug_bits_copy(snug_bits *bits, const snug_bits *from, uint32_t size)
{
    memmove(bits, from, snug_bits_words(size) * sizeof(*bits));
}

static inline void snug_bits_and(snug_bits *bits, const snug_bits *other, uint32_t size)
{
    for (size_t i = 0; i < snug_bits_words(size); i++)
        bits[i] &= other[i];
}

static inline void snug_bits_and_not(snug_bits *bits, const snug_bits *other, uint32_t size)
{
    for (size_t i = 0; i < snug_bits_words(size); i++)
        bits[i] &= ~other[i];
}

static inline void snug_bits_or(snug_bits *bits, const snug_bits *other, uint32_t size)
{
    for (size_t i = 0; i < snug_bits_words(size); i++)
        bits[i] |= other[i];
}

static inline uint32_t snug_bits_count(const snug_bits *bits, uint32_t size)
{
    uint32_t count = 0;

    for (size_t i = 0; i < snug_bits_words(size); i++)
        count += (uint32_t)__builtin_popcountll(bits[i]);
    return count;
}

static inline uint32_t snug_bits_count_range(const snug_bits *bits, uint32_t first, uint32_t end)
{
    uint32_t count = 0;

    for (; first < end; first = (first | 63) + 1) {
        const snug_bits rest = bits[first / 64] >> first % 64;

        count +=
            (uint32_t)__builtin_popcountll(end - first < 64 ? rest << (64 - (end - first)) : rest);
    }
    return count;
}

static inline bool snug_bits_overlap(const snug_bits *bits, const snug_bits *other, uint32_t size)
{
    for (size_t i = 0; i < snug_bits_words(size); i++) {
        if (bits[i] & other[i])
            return true;
    }
    return false;
}

/* Moves `*index` to the first member from there on. Returns false if there is none. */
static inline bool snug_bits_next(const snug_bits *bits, uint32_t size, uint32_t *index)
{
    for (; *index < size; *index = (*index | 63) + 1) {
        const snug_bits rest = bits[*index / 64] >> *index % 64;

        if (rest) {
            *index += (uint32_t)__builtin_ctzll(rest);
            return true;
        }
    }
    return false;
}

#endif
