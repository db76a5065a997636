/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The jobs that snug has suspended, from the job records alone, so that no plugin is needed. */
#ifndef SNUG_RESUME_VICTIMS_H
#define SNUG_RESUME_VICTIMS_H

#include <slurm/slurm.h>

#include "common/error.h"

struct victim {
    const job_info_t *job; /* of a heterogeneous job, the leader */
    const job_info_t
        *blocker; /* a job that has some of its cores or its GPU, or gets them first, or NULL */
};

struct victims {
    job_info_msg_t *jobs;
    struct victim *items;
    size_t count;
    time_t last_resumed_at; /* of any running job, or 0 */
};

/* False for a job that a person has suspended too: that one stays until a person resumes it. */
bool is_victim(const job_info_t *job);

/* Asks the controller. Release `*victims` whether or not this fails. */
bool victims_load(struct victims *victims, struct snug_error *error);
void victims_release(struct victims *victims);

#endif
