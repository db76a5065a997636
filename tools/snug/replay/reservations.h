/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Nodes that one pass keeps for jobs that cannot start. As in Slurm, whole nodes are kept. */
#ifndef SNUG_REPLAY_RESERVATIONS_H
#define SNUG_REPLAY_RESERVATIONS_H

#include "tools/snug/replay/backend.h"

struct reservations {
    struct backend *backend;
    bool are_for_later; /* else each keeps its job's whole partition from now on */
    struct reservation *items;
    size_t count;  /* that have ever been used */
    size_t wanted; /* in this pass */
    size_t made;   /* they get their nodes only once a later job might start */
    snug_bits *unreserved;
};

void reservations_open(struct reservations *reservations, struct backend *backend);
void reservations_close(struct reservations *reservations);
void reservations_clear(struct reservations *reservations, bool are_for_later);

void reservations_add(struct reservations *reservations, struct job *job);

/* Makes all that have been added, and returns how many start before `end`. */
uint32_t reservations_before(struct reservations *reservations, int64_t end);

/* The nodes that the job could have for its time limit from `start`. Valid until the next call. */
const snug_bits *unreserved_nodes(struct reservations *reservations, const struct job *job,
                                  int64_t start);

#endif
