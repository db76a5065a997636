/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A host's hardware, as hwloc describes it. */
#ifndef SNUG_BIND_MACHINE_H
#define SNUG_BIND_MACHINE_H

#include <hwloc.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/bind/strategy.h"
#include "common/error.h"

/*
 * The machine that `xml` describes, or this one if it is NULL, with the CPUs that the caller may
 * not use. Finding GPUs on this one takes a scan of its PCI bus. The caller frees the result with
 * hwloc_topology_destroy().
 */
hwloc_topology_t snug_load_machine(const char *xml, bool with_gpus, struct snug_error *error);
/* The same for a file from `lstopo --of xml`, with its GPUs. It forks. */
hwloc_topology_t snug_load_machine_file(const char *path, struct snug_error *error);

/*
 * The core after `previous` (or the first, after NULL) that has a CPU in `cpus`. Where hwloc knows
 * no cores, each CPU counts as one.
 */
hwloc_obj_t snug_next_core(hwloc_topology_t machine, hwloc_const_cpuset_t cpus,
                           hwloc_obj_t previous);
uint32_t snug_count_cores(hwloc_topology_t machine, hwloc_const_cpuset_t cpus);
struct snug_core_name snug_name_core(hwloc_topology_t machine, hwloc_obj_t core);

/* The NUMA node nearest to a core or CPU, whether or not it may be used. */
hwloc_obj_t snug_local_numa_node(hwloc_obj_t core);

/* Removes all but the first `most` of each core's CPUs. */
void snug_limit_threads(hwloc_topology_t machine, hwloc_cpuset_t cpus, uint32_t most);

#endif
