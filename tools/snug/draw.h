/* SPDX-License-Identifier: GPL-2.0-or-later */
/* `snug bind --draw`. */
#ifndef SNUG_COMMAND_DRAW_H
#define SNUG_COMMAND_DRAW_H

#include <hwloc.h>

#include "common/bind/plan.h"

/* Prints each socket's NUMA nodes, and in those a cell for each core. Colours only a terminal. */
void draw_plan(hwloc_topology_t machine, hwloc_const_cpuset_t step, const struct snug_plan *plan);

#endif
