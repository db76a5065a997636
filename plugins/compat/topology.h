/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The switches of topology/tree, wherever this Slurm release keeps them. */
#ifndef SNUG_COMPAT_TOPOLOGY_H
#define SNUG_COMPAT_TOPOLOGY_H

#include "plugins/compat/controller.h"

struct switch_view {
    int level;       /* 0 for a leaf */
    bitstr_t *nodes; /* Slurm's; valid until the next reconfiguration */
};

/* Returns an array for xfree(), or NULL if topology/tree is not loaded or cannot be read. */
struct switch_view *read_switches(uint32_t *count);

#endif
