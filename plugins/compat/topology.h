/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The cluster's topology, wherever this Slurm release keeps it. */
#ifndef SNUG_COMPAT_TOPOLOGY_H
#define SNUG_COMPAT_TOPOLOGY_H

#include "plugins/compat/controller.h"

enum topology_kind {
    TOPOLOGY_FLAT,
    TOPOLOGY_TREE,
    TOPOLOGY_OTHER, /* also where partitions differ in their topology */
};

enum topology_kind topology_in_use(void);

struct switch_view {
    int level;       /* 0 for a leaf */
    bitstr_t *nodes; /* Slurm's; valid while the caller holds the node lock */
};

/* Returns an array for xfree(), or NULL if topology/tree is not loaded or cannot be read. */
struct switch_view *read_switches(uint32_t *count);

#endif
