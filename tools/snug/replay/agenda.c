/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/replay/agenda.h"

#include <string.h>

#include "common/array.h"

/* The jobs lie in one array in the order of submission, so their addresses break ties. */
static size_t position_of(const struct agenda *agenda, int64_t time, const struct job *job)
{
    size_t low = 0;

    for (size_t high = agenda->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        const struct appointment *const entry = &agenda->entries[middle];

        if (entry->time > time || (entry->time == time && entry->job > job))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void agenda_add(struct agenda *agenda, int64_t time, struct job *job)
{
    const size_t position = position_of(agenda, time, job);

    agenda->entries = snug_grow(agenda->entries, agenda->count, sizeof(*agenda->entries));
    memmove(&agenda->entries[position + 1], &agenda->entries[position],
            (agenda->count++ - position) * sizeof(*agenda->entries));
    agenda->entries[position] = (struct appointment){time, job};
}

void agenda_remove(struct agenda *agenda, int64_t time, const struct job *job)
{
    const size_t position = position_of(agenda, time, job);

    memmove(&agenda->entries[position], &agenda->entries[position + 1],
            (--agenda->count - position) * sizeof(*agenda->entries));
}
