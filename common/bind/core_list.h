/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A step's cores in hardware order, and the selection of some by a Grid Engine strategy. */
#ifndef SNUG_BIND_CORE_LIST_H
#define SNUG_BIND_CORE_LIST_H

#include <hwloc.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/bind/strategy.h"
#include "common/error.h"

struct snug_core_list {
    hwloc_topology_t machine;
    hwloc_obj_t *items; /* cores, or CPUs after snug_core_list_expand_to_cpus() */
    uint32_t count;
};

/* The cores that have a CPU in `cpus`, in the machine's order. The caller frees `items`. */
bool snug_core_list_init(hwloc_topology_t machine, hwloc_const_cpuset_t cpus,
                         struct snug_core_list *list, struct snug_error *error);

/*
 * Keeps the cores that a linear, striding or explicit strategy picks, in its order. Linear without
 * a number picks `usual_amount`. The error says what the step has instead.
 */
bool snug_core_list_pick(struct snug_core_list *list, const struct snug_strategy *strategy,
                         uint32_t usual_amount, struct snug_error *error);

/* Replaces each core with those of its CPUs that are in `cpus`. */
bool snug_core_list_expand_to_cpus(struct snug_core_list *list, hwloc_const_cpuset_t cpus,
                                   struct snug_error *error);

#endif
