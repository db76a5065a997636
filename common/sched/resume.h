/* SPDX-License-Identifier: GPL-2.0-or-later */
/* When a job that snug suspended runs again. */
#ifndef SNUG_RESUME_H
#define SNUG_RESUME_H

#include "common/cluster/cluster.h"

struct snug_turn {
    time_t start;
    uint32_t qos_priority;
    uint32_t id;
};

/* Negative if `a` resumes before `b`. */
int snug_compare_turns(struct snug_turn a, struct snug_turn b);

/* Whether the job's cores, its memory and its place under the caps are free of other jobs. */
bool snug_has_room_to_resume(const struct snug_cluster *cluster, const struct snug_job *job);

/*
 * Calls `resume` for each job that is due, in turn; that updates the cluster, unless it fails.
 * Returns when to ask again if no job ends meanwhile: SNUG_NEVER, a later time, or `now` for as
 * long as only completing jobs are in the way.
 */
time_t snug_resume_due_jobs(struct snug_cluster *cluster, time_t now,
                            void (*resume)(void *owner, struct snug_job *leader));

#endif
