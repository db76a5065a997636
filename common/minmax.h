/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The lesser and the greater of two counts, each evaluated once. */
#ifndef SNUG_MINMAX_H
#define SNUG_MINMAX_H

#include <stdint.h>

static inline uint32_t snug_min(uint32_t first, uint32_t second)
{
    return first < second ? first : second;
}

static inline uint32_t snug_max(uint32_t first, uint32_t second)
{
    return first > second ? first : second;
}

static inline uint64_t snug_min64(uint64_t first, uint64_t second)
{
    return first < second ? first : second;
}

/* What is left of `whole`, and never less than nothing. */
static inline uint64_t snug_left(uint64_t whole, uint64_t used)
{
    return whole > used ? whole - used : 0;
}

static inline uint32_t snug_divide_up(uint32_t count, uint32_t group)
{
    return count / group + (count % group != 0);
}

/* The size of one of `parts` even parts. The first are the larger. */
static inline uint32_t snug_even_part(uint32_t count, uint32_t parts, uint32_t index)
{
    return count / parts + (index < count % parts);
}

#endif
