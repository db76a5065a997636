/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The calling thread's CPU mask and memory policy. These go to the kernel directly: hwloc reports
 * success without acting when its topology came from a file, and on an older kernel it narrows a
 * preference for several NUMA nodes to the first.
 */
#ifndef SNUG_SPANK_KERNEL_H
#define SNUG_SPANK_KERNEL_H

#include <hwloc.h>
#include <stdbool.h>

#include "common/bind/settings.h"
#include "common/error.h"

bool kernel_set_cpus(hwloc_const_cpuset_t cpus, struct snug_error *error);
bool kernel_get_cpus(hwloc_cpuset_t cpus);

/* `membind` is prefer or strict. */
bool kernel_set_memory(enum snug_membind membind, hwloc_const_nodeset_t mems,
                       struct snug_error *error);

/* The policy's name, and its nodes. Without a policy those are all that may be used. */
const char *kernel_get_memory(hwloc_nodeset_t mems);

#endif
