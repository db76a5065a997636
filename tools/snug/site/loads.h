/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What each node of the running cluster carries, counted as the select plugin counts it. */
#ifndef SNUG_LOADS_H
#define SNUG_LOADS_H

#include <hwloc.h>

#include "common/sched/suspension.h"
#include "tools/snug/site/controller.h"
#include "tools/snug/sums.h"

struct node_load {
    char *name; /* NULL for a node that the user may not see */
    const node_info_t *node;
    struct snug_settings settings;
    struct snug_node_limits limits;
    uint32_t jobs; /* that take up a place under the cap */
    uint32_t cap;  /* the tightest of those jobs'; with none, the loosest of its partitions' */
    uint32_t suspended;
    uint64_t suspended_memory;
    hwloc_bitmap_t kept_cores; /* for snug's victims, and idle; NULL if there is no victim */
    time_t kept_since;         /* the last suspension */
};

struct loads {
    node_info_msg_t *message;
    struct node_load *nodes;
    size_t count;
    struct sums seconds_waiting; /* of the eligible pending jobs, by QOS */
};

/* `*loads` starts as zero, and needs releasing in any case. */
bool loads_measure(const struct controller *controller, struct loads *loads,
                   struct snug_error *error);
void loads_release(struct loads *loads);

#endif
