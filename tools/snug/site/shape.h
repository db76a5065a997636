/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The lines of slurm.conf that describe nodes, node sets and partitions. */
#ifndef SNUG_SHAPE_H
#define SNUG_SHAPE_H

#include "tools/snug/site/node_line.h"

struct node_set {
    const char *name;
    const char *nodes;
    const char *feature;
    bool is_down; /* it is a DownNodes= line, and has no name */
};

/* What DEFAULT lines have set so far, and the node sets. */
struct shape {
    struct node_line node;
    struct site_partition partition;
    struct node_set *sets;
    size_t set_count;
};

struct shape shape_start(void);
void shape_release(struct shape *shape);

/* Whether a line that starts with `key` is one of these. */
bool shape_takes(const char *key);
bool shape_add(struct shape *shape, struct slurm_conf *conf, const struct site_setting *pairs,
               size_t count, struct snug_error *error);

/* Works out each partition's nodes. */
bool shape_finish(const struct shape *shape, struct slurm_conf *conf, struct snug_error *error);

#endif
