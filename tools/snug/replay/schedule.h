/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Passes over the queue, by priority and then by age. The first job of a partition that cannot
 * start blocks it. The main scheduler then leaves that partition's nodes alone. Backfill reserves
 * nodes for the first such jobs, and starts later jobs that do not delay them.
 */
#ifndef SNUG_REPLAY_SCHEDULE_H
#define SNUG_REPLAY_SCHEDULE_H

#include "tools/snug/replay/model.h"

struct scheduler *scheduler_create(struct model *model);
void scheduler_free(struct scheduler *scheduler);

void enqueue(struct scheduler *scheduler, struct job *job);

/* One pass. Returns whether a job started. */
bool schedule(struct scheduler *scheduler, bool backfills);

#endif
