/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a node is like, whatever runs on it. */
#ifndef SNUG_CONTROLLER_NODE_VIEW_H
#define SNUG_CONTROLLER_NODE_VIEW_H

#include "common/cluster/power.h"
#include "common/room.h"
#include "plugins/compat/controller.h"

/* A generic resource, such as "gpu" or "gpu:a100", by Slurm's hashes. `id` 0 means none. */
struct gres_kind {
    uint32_t id;
    uint32_t type; /* 0 for any */
};

struct gres_kind any_gpu(void);

/* NULL if the node has none, or is NULL itself. */
gres_node_state_t *gres_of_node(const node_record_t *node, struct gres_kind kind);

/* The line of gres.conf that has the GPU, or -1. */
int line_of_gpu(const gres_node_state_t *gpus, uint32_t gpu);

/* How many the node has, or how many of them are free. */
uint64_t count_gres(const node_record_t *node, struct gres_kind kind, bool only_free);

/* MaxCPUsPerNode, or 0. */
uint32_t most_cpus_on_a_node(const part_record_t *partition);

/* What the node offers when it is idle. `partition` may be NULL. */
struct snug_supply idle_supply(const node_record_t *node, const part_record_t *partition,
                               uint16_t consumables, struct gres_kind kind);

bool nodes_power_down(void);
bool must_boot(const node_record_t *node);
enum snug_power power_of(const node_record_t *node);

/* Whether nodes of the two are alike to cons_tres. Each NodeName line has a record of its own. */
bool is_same_config(const config_record_t *a, const config_record_t *b);

/* The next node in `nodes` from `*index` on, or NULL. */
node_record_t *next_node_in(bitstr_t *nodes, int *index);

#endif
