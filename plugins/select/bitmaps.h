/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Between Slurm's bitmaps and the core's. Bits that only one of the two has are left out. */
#ifndef SNUG_SELECT_BITMAPS_H
#define SNUG_SELECT_BITMAPS_H

#include "common/cluster/bits.h"
#include "common/minmax.h"
#include "plugins/compat/controller.h"

static inline void bits_from_bitmap(snug_bits *bits, uint32_t size, bitstr_t *bitmap)
{
    const uint32_t end = snug_min(size, (uint32_t)bit_size(bitmap));

    snug_bits_fill(bits, size, false);
    for (uint32_t first = 0; first < end; first += 64) {
        const uint32_t count = snug_min(end - first, 64);
        const uint32_t set =
            (uint32_t)bit_set_count_range(bitmap, (int32_t)first, (int32_t)(first + count));

        /* Most words are all alike, and each bit_test() is a call into a library. */
        if (set == count)
            bits[first / 64] = UINT64_MAX >> (64 - count);
        for (uint32_t i = first; set && set < count && i < first + count; i++)
            snug_bits_put(bits, i, bit_test(bitmap, i));
    }
}

static inline snug_bits *bits_of_bitmap(struct snug_arena *arena, uint32_t size, bitstr_t *bitmap)
{
    snug_bits *const bits = snug_arena_reserve(arena, snug_bits_words(size), sizeof(*bits));

    bits_from_bitmap(bits, size, bitmap);
    return bits;
}

static inline void add_to_bitmap(bitstr_t *bitmap, const snug_bits *bits, uint32_t size)
{
    const uint32_t end = snug_min(size, (uint32_t)bit_size(bitmap));

    for (uint32_t i = 0; snug_bits_next(bits, end, &i) && i < end; i++) {
        if (i % 64 == 0 && i + 64 <= end && bits[i / 64] == UINT64_MAX) {
            bit_nset(bitmap, i, i + 63);
            i += 63;
        } else {
            bit_set(bitmap, i);
        }
    }
}

static inline void bitmap_from_bits(bitstr_t *bitmap, const snug_bits *bits, uint32_t size)
{
    bit_clear_all(bitmap);
    add_to_bitmap(bitmap, bits, size);
}

/* The first SNUG_MOST_GPUS bits. `gpus` may be NULL. */
static inline uint64_t gpu_bits_of(bitstr_t *gpus)
{
    uint64_t bits = 0;

    for (int gpu = 0; gpus && gpu < bit_size(gpus) && gpu < SNUG_MOST_GPUS; gpu++)
        bits |= (uint64_t)(bit_test(gpus, gpu) != 0) << gpu;
    return bits;
}

#endif
