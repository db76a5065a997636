/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Dividing a list of cores into a range for each task, along the hardware's boundaries. */
#ifndef SNUG_BIND_PARTITION_CORES_H
#define SNUG_BIND_PARTITION_CORES_H

#include <stdbool.h>
#include <stdint.h>

/* The boundary between a core of the list and the one before it. */
struct snug_boundary {
    int depth;     /* hwloc's depth of their common ancestor: the lower, the farther apart */
    bool is_major; /* between sockets or NUMA nodes; in a list of CPUs, between cores */
};

/*
 * Task t gets the cores from starts[t] to just before starts[t + 1], and at least `least` of
 * them. A task may shrink to `least` to avoid crossing a major boundary, but by no more than a
 * quarter of an even share to avoid a minor one. `starts` has room for tasks + 1 numbers, and
 * 1 <= tasks * least <= cores.
 */
void snug_partition_cores(const struct snug_boundary *boundaries, uint32_t cores, uint32_t tasks,
                          uint32_t least, uint32_t *starts);

struct snug_range {
    uint32_t first;
    uint32_t end;
};

/* A task's range when `count` items are divided evenly. With too few items, tasks share them. */
struct snug_range snug_even_range(uint32_t count, uint32_t tasks, uint32_t task);

#endif
