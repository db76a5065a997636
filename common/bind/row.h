/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The cores of a step in a row, and Grid Engine's ways to pick some of them. */
#ifndef SNUG_BIND_ROW_H
#define SNUG_BIND_ROW_H

#include <hwloc.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/bind/strategy.h"
#include "common/error.h"

struct snug_row {
    hwloc_topology_t machine;
    hwloc_obj_t *places; /* cores, or CPUs after snug_row_use_cpus() */
    uint32_t count;
};

/* The cores that have a CPU in `cpus`, in the machine's order. The caller frees `places`. */
bool snug_row_of_cores(hwloc_topology_t machine, hwloc_const_cpuset_t cpus, struct snug_row *row,
                       struct snug_error *error);

/*
 * Keeps the cores that a linear, striding or explicit strategy picks, in its order. Linear without
 * a number picks `usual_amount`. The error says what the step has instead.
 */
bool snug_row_pick(struct snug_row *row, const struct snug_strategy *strategy,
                   uint32_t usual_amount, struct snug_error *error);

/* Replaces each core with those of its CPUs that are in `cpus`. */
bool snug_row_use_cpus(struct snug_row *row, hwloc_const_cpuset_t cpus, struct snug_error *error);

#endif
