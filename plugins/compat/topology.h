/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The cluster's topology, wherever this Slurm release keeps it. */
#ifndef SNUG_COMPAT_TOPOLOGY_H
#define SNUG_COMPAT_TOPOLOGY_H

#include "plugins/compat/controller.h"

enum topology_kind {
    TOPOLOGY_FLAT,
    TOPOLOGY_TREE,
    TOPOLOGY_OTHER,
};

/* The cluster's default one. */
enum topology_kind topology_in_use(void);
bool has_own_topology(const part_record_t *partition);

/* What scontrol can change while the controller runs; or NULL. */
const char *place_in_topology(const node_record_t *node);

/* Whether cons_tres heeds --exclusive=topo, which it does only with some topologies. */
bool topology_has_exclusive_parts(void);

/* By --exclusive=topo, or by its partition's ExclusiveTopo. */
bool has_exclusive_topo(const job_record_t *job);

/* All nodes of the blocks or switches that the job is on. The caller frees them. */
bitstr_t *whole_topo_of(const job_record_t *job);

struct switch_view {
    int level;       /* 0 for a leaf */
    bitstr_t *nodes; /* Slurm's; valid while the caller holds the node lock */
};

/* Returns an array for xfree(), or NULL if topology/tree is not loaded or cannot be read. */
struct switch_view *read_switches(uint32_t *count);

#endif
