/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The lines of slurm.conf that describe nodes, node sets and partitions. */
#ifndef SNUG_SHAPE_H
#define SNUG_SHAPE_H

#include "tools/snug/site/node_line.h"

extern const char *const power_time_keys[POWER_TIMES];

/* What DEFAULT lines have set so far. */
struct shape {
    struct node_line node;
    struct site_partition partition;
};

struct shape shape_start(void);

/* Whether a line that starts with `key` is one of these. */
bool shape_takes(const char *key);
bool shape_add(struct shape *shape, struct slurm_conf *conf, const struct site_setting *pairs,
               size_t count, struct snug_error *error);

/* Works out each partition's nodes. */
bool shape_finish(struct slurm_conf *conf, struct snug_error *error);

/* Sets `has_node`, by the node's index, for a list of nodes and node sets. */
bool shape_mark_nodes(const struct slurm_conf *conf, const char *list, bool *has_node,
                      struct snug_error *error);

#endif
