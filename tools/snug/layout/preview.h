/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Puts a job that options describe to the scheduling core, on the nodes that it is given. */
#ifndef SNUG_LAYOUT_PREVIEW_H
#define SNUG_LAYOUT_PREVIEW_H

#include "common/cluster/power.h"
#include "common/place/job_shape.h"

struct free_on_node {
    uint32_t cores;
    uint32_t gpus;
};

struct preview_node {
    struct free_on_node free;
    struct free_on_node size;
    uint32_t weight;
    enum snug_power power;
    char *name; /* NULL unless it is of the running cluster */
};

struct preview {
    struct snug_job_shape shape;
    struct preview_node *nodes;
    uint32_t node_count;

    struct snug_arena arena;
    struct snug_layout layout;
    uint32_t *gpus; /* the job's, by share */
    uint64_t room;  /* for its tasks, on all nodes */
};

/* Fills in the last three members, and returns whether the job fits. */
bool preview_plan(struct preview *preview);
void preview_release(struct preview *preview);

#endif
