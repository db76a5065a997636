/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/bind/distribution.h"

#include <stdlib.h>
#include <string.h>

#include "common/bind/machine.h"

enum snug_socket_distribution snug_read_socket_distribution(const char *text)
{
    const char *const sockets = text + strcspn(text, ":");

    if (strncmp(sockets, ":fcyclic", strlen(":fcyclic")) == 0)
        return SNUG_SOCKETS_FCYCLIC;
    return strncmp(sockets, ":cyclic", strlen(":cyclic")) == 0 ? SNUG_SOCKETS_CYCLIC
                                                               : SNUG_SOCKETS_BLOCK;
}

struct turn {
    uint32_t round; /* how many of its socket's items come before it */
    uint32_t socket_size;
    uint32_t index;
};

static int compare_turns(const void *one, const void *other)
{
    const struct turn *const a = one;
    const struct turn *const b = other;

    if (a->round != b->round)
        return a->round < b->round ? -1 : 1;
    if (a->socket_size != b->socket_size)
        return a->socket_size > b->socket_size ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

bool snug_deal_over_sockets(hwloc_topology_t machine, void *items, uint32_t count, size_t size,
                            hwloc_const_cpuset_t (*cpus_of)(const void *item))
{
    struct turn *const turns = calloc(count, sizeof(*turns));
    char *const copy = calloc(count, size);
    const bool has_memory = turns && copy;

    if (has_memory) {
        memcpy(copy, items, count * size);
        for (uint32_t i = 0, previous = 0; i < count; i++) {
            hwloc_obj_t core = snug_next_core(machine, cpus_of(copy + i * size), NULL);
            const uint32_t socket = snug_name_core(machine, core).socket;

            turns[i].index = i;
            turns[i].round = i > 0 && socket == previous ? turns[i - 1].round + 1 : 0;
            previous = socket;
        }
        for (uint32_t i = count; i-- > 0;)
            turns[i].socket_size = i + 1 < count && turns[i + 1].round > 0
                                       ? turns[i + 1].socket_size
                                       : turns[i].round + 1;
        qsort(turns, count, sizeof(*turns), compare_turns);
        for (uint32_t i = 0; i < count; i++)
            memcpy((char *)items + i * size, copy + turns[i].index * size, size);
    }
    free(turns);
    free(copy);
    return has_memory;
}
