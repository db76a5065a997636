/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The running and suspended jobs on each node, with their caps. A job is entered when it starts.
 * It is struck out when Slurm's own count for the node shows that someone has left, so no way of
 * ending or shrinking a job can be missed. It holds ids, and so never a stale pointer.
 */
#ifndef SNUG_SELECT_RESIDENTS_H
#define SNUG_SELECT_RESIDENTS_H

#include "plugins/compat/controller.h"

struct resident {
    uint32_t job_id;
    uint32_t cap;
    bool is_enforced; /* else the cap counts only in advice */
};

/* Valid until the next call of a function here. */
const struct resident *residents_on(const node_record_t *node, uint32_t *count);

/* NULL if the job is not on the node. */
const struct resident *find_resident(const node_record_t *node, uint32_t job_id);

void residents_add(const job_record_t *job);

/* The next use reads the job list anew. */
void residents_forget(void);

#endif
