/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The nodes that a waiting job may use now. */
#ifndef SNUG_WHY_USABLE_H
#define SNUG_WHY_USABLE_H

#include "tools/snug/site/loads.h"
#include "tools/snug/why/need.h"

/* Starts as zero. It asks the controller once, however many jobs are explained. */
struct snapshot {
    bool has_asked;
    bool is_known;
    struct loads loads;
    reserve_info_msg_t *reservations;
};

bool snapshot_load(struct snapshot *snapshot, const struct controller *controller);
void snapshot_release(struct snapshot *snapshot);

/* Release `items` with free(). */
struct node_list {
    const struct node_load **items;
    size_t count;
};

/* Empty also if it cannot be told which they are. */
struct node_list usable_nodes(const struct snapshot *snapshot, const job_info_t *job,
                              const struct need *need, const partition_info_t *partition);

#endif
