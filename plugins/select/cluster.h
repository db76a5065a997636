/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What changes only with the configuration: the switches, and each node's settings. */
#ifndef SNUG_SELECT_CLUSTER_H
#define SNUG_SELECT_CLUSTER_H

#include "common/conf/settings.h"
#include "common/layout/layout.h"

struct cluster {
    bool has_caps;
    bool has_foreign_topology;      /* one that snug cannot model, so Slurm must choose the nodes */
    const struct snug_tree *tree;   /* NULL if the topology does not matter */
    uint32_t *leaves;               /* by node index */
    struct snug_settings *settings; /* by node index */
};

/* There must be a policy in force. Valid until cluster_forget(). */
const struct cluster *cluster_get(void);
void cluster_forget(void);

#endif
