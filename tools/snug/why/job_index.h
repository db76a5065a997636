/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds a job's victims and the jobs in a victim's way, without a pass over all jobs for each. */
#ifndef SNUG_WHY_JOB_INDEX_H
#define SNUG_WHY_JOB_INDEX_H

#include "plugins/compat/client.h"

struct job_index;

/* In the order of the controller's answer. Release `items` with free(). */
struct job_list {
    const job_info_t **items;
    size_t count;
};

/* `jobs` were loaded with SHOW_DETAIL, and must outlive the index. */
struct job_index *job_index_create(const job_info_msg_t *jobs);
void job_index_destroy(struct job_index *index); /* takes NULL */

struct job_list jobs_suspended_for(const struct job_index *index, uint32_t preemptor);

/*
 * The preemptor, if it runs or is suspended, and the running jobs that have started on the victim's
 * nodes since its suspension.
 */
struct job_list jobs_in_the_way(struct job_index *index, const job_info_t *victim,
                                uint32_t preemptor);

#endif
