/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The second part of srun's --distribution: how tasks and their CPUs are dealt out to sockets. */
#ifndef SNUG_BIND_DISTRIBUTION_H
#define SNUG_BIND_DISTRIBUTION_H

#include <hwloc.h>
#include <stdbool.h>
#include <stdint.h>

enum snug_socket_distribution {
    SNUG_SOCKETS_BLOCK,   /* also where the user says nothing */
    SNUG_SOCKETS_CYCLIC,  /* successive tasks on successive sockets */
    SNUG_SOCKETS_FCYCLIC, /* a task's successive cores on successive sockets */
};

/* `text` is the value of SLURM_DISTRIBUTION. */
enum snug_socket_distribution snug_read_socket_distribution(const char *text);

/*
 * Puts `count` items of `size` bytes in an order that takes one from each socket in turn, from the
 * socket with the most. They come in the machine's order, and `cpus_of` tells where each lies.
 * Fails without memory.
 */
bool snug_deal_over_sockets(hwloc_topology_t machine, void *items, uint32_t count, size_t size,
                            hwloc_const_cpuset_t (*cpus_of)(const void *item));

#endif
