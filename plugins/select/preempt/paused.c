/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/preempt/paused.h"

#include "plugins/controller/preemption.h"

static struct paused *jobs;
static uint32_t count;
static uint32_t capacity;
static bool is_read;

static void append(uint32_t job_id, uint32_t preemptor)
{
    if (count == capacity) {
        capacity = 2 * capacity + 16;
        jobs = xrecalloc(jobs, capacity, sizeof(*jobs));
    }
    jobs[count++] = (struct paused){.job_id = job_id, .preemptor = preemptor};
}

static void read_job_list(void)
{
    list_itr_t *const all = list_iterator_create(job_list);

    for (const job_record_t *job; (job = list_next(all));) {
        if (IS_JOB_SUSPENDED(job))
            append(job->job_id, suspension_state(job).preemptor);
    }
    list_iterator_destroy(all);
    is_read = true;
}

struct paused_list paused_jobs(void)
{
    uint32_t kept = 0;

    if (!is_read)
        read_job_list();
    for (uint32_t i = 0; i < count; i++) {
        job_record_t *const job = jobs[i].job = find_job_record(jobs[i].job_id);

        if (job && IS_JOB_SUSPENDED(job) && job->node_bitmap && job->part_ptr)
            jobs[kept++] = jobs[i];
    }
    count = kept;
    return (struct paused_list){jobs, count};
}

void paused_add(uint32_t job_id, uint32_t preemptor)
{
    if (!is_read)
        return;
    /* It may be listed from an earlier suspension. */
    for (uint32_t i = 0; i < count; i++) {
        if (jobs[i].job_id == job_id) {
            jobs[i].preemptor = preemptor;
            return;
        }
    }
    append(job_id, preemptor);
}

void paused_forget(void)
{
    xfree(jobs);
    count = capacity = 0;
    is_read = false;
}

bool is_suspended_by_snug(const job_record_t *job)
{
    return IS_JOB_SUSPENDED(job) && suspension_state(job).preemptor != 0;
}

bool is_stopped_by_hand(const job_record_t *job)
{
    /* Both take the priority to 0. Holding an array holds its running tasks too. */
    return IS_JOB_SUSPENDED(job) && job->priority == 0 && job->state_reason != WAIT_HELD &&
           job->state_reason != WAIT_HELD_USER;
}

bool awaits_resume(const struct paused *paused)
{
    return paused->preemptor && !is_stopped_by_hand(paused->job);
}
