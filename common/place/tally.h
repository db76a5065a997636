/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether the room on a changing set of nodes is enough for a job, without a look at each. */
#ifndef SNUG_TALLY_H
#define SNUG_TALLY_H

#include "common/place/request.h"

struct snug_tally {
    uint32_t *nodes_with_room; /* the caller's. [N]: how many nodes can take exactly N tasks */
    uint32_t most_room;        /* its last index */
    uint32_t nodes;            /* that have any room */
    uint64_t room;
    uint64_t gres; /* on those nodes */
    /* By CPUs alone: the nodes that have enough for a task, with room or not, and their CPUs. */
    uint32_t nodes_with_cpus;
    uint64_t free_cpus;
};

/* Adds `count` nodes that each have this room, or takes them out if it is negative. */
static inline void snug_tally_add(struct snug_tally *tally, uint32_t room, uint64_t gres, int count)
{
    if (!room)
        return;
    tally->nodes_with_room[room] += (uint32_t)count;
    tally->nodes += (uint32_t)count;
    tally->room += (uint64_t)count * room;
    tally->gres += (uint64_t)count * gres;
}

bool snug_tally_suffices(const struct snug_tally *tally, const struct snug_request *request,
                         uint64_t gres);

#endif
