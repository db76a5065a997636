/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Amounts added up by name, such as an account's. */
#ifndef SNUG_SUMS_H
#define SNUG_SUMS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MOST_SUMS = 10000 };

/* Starts as all zero. */
struct sums {
    struct sum {
        char *name;
        uint64_t count;
        double amount;
    } * items; /* by name */
    size_t count;
};

/* Fails for a new name past the limit. */
bool sums_add(struct sums *sums, const char *name, double amount);
void sums_release(struct sums *sums);

#endif
