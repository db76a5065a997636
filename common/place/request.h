/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The tasks to lay out, and the bounds on their nodes. */
#ifndef SNUG_REQUEST_H
#define SNUG_REQUEST_H

#include "common/options.h"

#define SNUG_MOST_ROOM UINT16_MAX /* Slurm counts a node's CPUs in 16 bits */

struct snug_request {
    uint32_t tasks;
    uint32_t min_nodes;     /* 0 for any */
    uint32_t max_nodes;     /* 0 for any */
    enum snug_style style;  /* under auto, packed unless an even split fills gaps */
    uint32_t cpus_per_task; /* 0 counts as 1 */
    bool pays_by_node;      /* for memory or GRES, so that a further node raises its bill */

    /*
     * A reservation for a later start may take further nodes to leave empty ones to backfill. The
     * job is laid out anew when it starts.
     */
    bool takes_any_gaps;
    const char *avoidance; /* the reason for keeping off avoided nodes; NULL for their GPUs */
};

#endif
