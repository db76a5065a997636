/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The suspended jobs. Those that snug suspended say so in their records, so this list is only a
 * shortcut, and is read anew from the job list after any reconfiguration.
 */
#ifndef SNUG_SELECT_PAUSED_H
#define SNUG_SELECT_PAUSED_H

#include "plugins/compat/controller.h"

struct paused {
    uint32_t job_id;
    job_record_t *job;
    uint32_t preemptor; /* 0 if a person suspended it */
};

struct paused_list {
    const struct paused *jobs;
    uint32_t count;
};

/* Valid until the next call of a function here, or until slurmctld's locks are released. */
struct paused_list paused_jobs(void);

/* A job that Slurm is about to mark as suspended. */
void paused_add(uint32_t job_id, uint32_t preemptor);
void paused_forget(void);

bool is_suspended_by_snug(const job_record_t *job);

/* `scontrol suspend`, also of a job that is suspended already. A hold is not that. */
bool is_stopped_by_hand(const job_record_t *job);

/* Whether snug keeps the job's cores and will resume it. */
bool awaits_resume(const struct paused *paused);

#endif
