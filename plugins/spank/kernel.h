/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The calling thread's CPU mask and memory policy. */
#ifndef SNUG_SPANK_KERNEL_H
#define SNUG_SPANK_KERNEL_H

#include <hwloc.h>
#include <stdbool.h>

#include "common/bind/settings.h"
#include "common/error.h"

/* `machine` must be this host's: with another, hwloc reports success and binds nothing. */
bool kernel_set_cpus(hwloc_topology_t machine, hwloc_const_cpuset_t cpus, struct snug_error *error);
bool kernel_get_cpus(hwloc_cpuset_t cpus);

/* `membind` is prefer or strict. */
bool kernel_set_memory(enum snug_membind membind, hwloc_const_nodeset_t mems,
                       struct snug_error *error);

/* The policy's name, and its nodes. Without a policy those are all that may be used. */
const char *kernel_get_memory(hwloc_nodeset_t mems);

#endif
