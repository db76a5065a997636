/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The tree of switches in the topology.conf beside a slurm.conf. */
#ifndef SNUG_SITE_SWITCHES_H
#define SNUG_SITE_SWITCHES_H

#include "common/cluster/topology.h"
#include "common/error.h"
#include "tools/snug/site/conf_records.h"

enum { SITE_MOST_SWITCHES = 65534 };

struct site_switches {
    /* In the order of the file. A switch under several hangs on the first of the lowest. */
    struct snug_tree tree;
    uint32_t *levels;     /* by switch; 0 for a leaf */
    uint32_t *leaves;     /* by node: its first, or SNUG_NO_SWITCH. NULL if there is no tree */
    bool orders_nodes;    /* Slurm places every job by the tree */
    const char *left_out; /* what is not read of the site's topology, as a sentence; or NULL */
};

/* Release `*switches` whether or not this fails. */
bool site_switches_read(const struct slurm_conf *conf, struct site_switches *switches,
                        struct snug_error *error);
void site_switches_release(struct site_switches *switches);

/* The top of the node's tree. Only nodes with the same top can share a job. */
uint32_t top_switch_of(const struct site_switches *switches, uint32_t node);

#endif
