/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Machines to plan on, and what must hold of every binding plan, checked with hwloc alone. */
#ifndef SNUG_TEST_BIND_CHECKS_H
#define SNUG_TEST_BIND_CHECKS_H

#include <hwloc.h>
#include <stdint.h>

#include "common/bind/plan.h"

hwloc_topology_t synthetic(const char *description);

/* Destroys `draft`. The caller frees the result. */
char *into_xml(hwloc_topology_t draft);

/* A non-empty part of the allowed CPUs: whole cores with holes, and perhaps one CPU of each. */
hwloc_cpuset_t random_allocation(hwloc_topology_t machine, uint64_t *seed, bool has_holes,
                                 bool is_half_smt);

/* Plans with `strategy` and checks the result. Returns false if the plan was refused. */
bool check_plan(hwloc_topology_t machine, hwloc_const_cpuset_t cpus, uint32_t tasks,
                uint32_t cpus_per_task, const char *strategy);

#endif
