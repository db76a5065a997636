/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Allocation that ends the command when memory runs out. Release the results with free(). */
#ifndef SNUG_MEMORY_H
#define SNUG_MEMORY_H

#include <stdlib.h>

/* Zeroed. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));
char *duplicate(const char *text) __attribute__((returns_nonnull));

/* Returns `array`, which holds `count` items, with room for one more. Its first size is 0. */
void *grow(void *array, size_t count, size_t size) __attribute__((returns_nonnull));

#endif
