/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/sums.h"

#include <string.h>

#include "common/array.h"

static int by_name(const void *name, const void *sum)
{
    return strcmp(name, ((const struct sum *)sum)->name);
}

bool sums_add(struct sums *sums, const char *name, double amount)
{
    struct sum *sum =
        sums->count ? bsearch(name, sums->items, sums->count, sizeof(*sum), by_name) : NULL;

    if (!sum && sums->count == MOST_SUMS)
        return false;
    if (!sum) {
        size_t place = 0;

        while (place < sums->count && by_name(name, &sums->items[place]) > 0)
            place++;
        sums->items = snug_insert_at(sums->items, sums->count++, sizeof(*sum), place);
        sum = &sums->items[place];
        *sum = (struct sum){.name = snug_duplicate(name)};
    }
    sum->count++;
    sum->amount += amount;
    return true;
}

void sums_release(struct sums *sums)
{
    for (size_t i = 0; i < sums->count; i++)
        free(sums->items[i].name);
    free(sums->items);
    *sums = (struct sums){0};
}
