/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Jobs in the order of a time. An array and not a heap, because backfill walks it in order. */
#ifndef SNUG_AGENDA_H
#define SNUG_AGENDA_H

#include <stddef.h>
#include <stdint.h>

struct appointment {
    int64_t time;
    struct job *job;
};

/* The earliest is last. */
struct agenda {
    struct appointment *entries;
    size_t count;
};

void agenda_add(struct agenda *agenda, int64_t time, struct job *job);

/* The job must be there at that time. */
void agenda_remove(struct agenda *agenda, int64_t time, const struct job *job);

#endif
