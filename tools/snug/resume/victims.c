/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/resume/victims.h"

#include <string.h>

#include "common/array.h"
#include "common/suspension.h"
#include "plugins/compat/job_hosts.h"
#include "tools/snug/site/controller.h"

/* A job's cores on one host. */
struct seat {
    const job_info_t *job;
    const struct snug_host *host;
};

struct seating {
    struct snug_allocation **allocations; /* by the job's index */
    struct seat *seats;
    size_t count;
};

static bool is_running(const job_info_t *job)
{
    return (job->job_state & JOB_STATE_BASE) == JOB_RUNNING;
}

bool is_victim(const job_info_t *job)
{
    /* Holding a job takes its priority to 0 as well, but leaves a reason. */
    const bool is_stopped_by_hand =
        job->priority == 0 && job->state_reason != WAIT_HELD && job->state_reason != WAIT_HELD_USER;

    return (job->job_state & JOB_STATE_BASE) == JOB_SUSPENDED && !is_stopped_by_hand &&
           snug_state_read(job->system_comment, job->restart_cnt).preemptor;
}

static uint32_t leader_id(const job_info_t *job)
{
    return job->het_job_id ? job->het_job_id : client_job_id(job);
}

static int compare_descending(int64_t a, int64_t b)
{
    return a > b ? -1 : a < b;
}

/* Running jobs come first. Of two victims on one core, the younger was the other's preemptor. */
static int by_host_and_turn(const void *first, const void *second)
{
    const struct seat *const a = first;
    const struct seat *const b = second;
    int order = strcmp(a->host->name, b->host->name);

    order = order ? order : compare_descending(is_running(a->job), is_running(b->job));
    order = order ? order : compare_descending(a->job->start_time, b->job->start_time);
    return order ? order : compare_descending(leader_id(a->job), leader_id(b->job));
}

static bool seat_jobs(const job_info_msg_t *jobs, struct seating *seating, struct snug_error *error)
{
    seating->allocations = snug_allocate(jobs->record_count, sizeof(struct snug_allocation *));
    for (uint32_t i = 0; i < jobs->record_count; i++) {
        const job_info_t *const job = &jobs->job_array[i];

        /* A job that only stages files has no nodes. */
        if (!(is_running(job) || is_victim(job)) || !job->nodes || !*job->nodes)
            continue;

        const struct snug_allocation *const allocation = seating->allocations[i] =
            read_job_hosts(job, error);

        if (!allocation)
            return snug_fail_within(error, "job %u", client_job_id(job));
        for (uint32_t host = 0; host < allocation->host_count; host++) {
            seating->seats = snug_grow(seating->seats, seating->count, sizeof(struct seat));
            seating->seats[seating->count++] = (struct seat){job, &allocation->hosts[host]};
        }
    }
    if (seating->count)
        qsort(seating->seats, seating->count, sizeof(struct seat), by_host_and_turn);
    return true;
}

static int by_leader(const void *first, const void *second)
{
    return compare_descending(leader_id(((const struct victim *)second)->job),
                              leader_id(((const struct victim *)first)->job));
}

static void find_blockers(struct victims *victims, const struct seating *seating)
{
    for (size_t i = 0; i < seating->count; i++) {
        const struct seat *const seat = &seating->seats[i];
        const struct victim key = {.job = seat->job};
        struct victim *const victim =
            bsearch(&key, victims->items, victims->count, sizeof(key), by_leader);

        for (size_t j = i; victim && !victim->blocker && j-- > 0;) {
            const struct seat *const ahead = &seating->seats[j];

            if (strcmp(ahead->host->name, seat->host->name) != 0)
                break;
            if (hwloc_bitmap_intersects(ahead->host->cores, seat->host->cores))
                victim->blocker = ahead->job;
        }
    }
}

bool victims_load(struct victims *victims, struct snug_error *error)
{
    struct seating seating = {0};

    *victims = (struct victims){0};
    if (slurm_load_jobs(0, &victims->jobs, SHOW_ALL | SHOW_DETAIL | SHOW_LOCAL) != SLURM_SUCCESS)
        return controller_failed(error);
    for (uint32_t i = 0; i < victims->jobs->record_count; i++) {
        const job_info_t *const job = &victims->jobs->job_array[i];

        if (is_victim(job) && leader_id(job) == client_job_id(job)) {
            victims->items = snug_grow(victims->items, victims->count, sizeof(struct victim));
            victims->items[victims->count++] = (struct victim){.job = job};
        }
    }
    if (victims->count == 0)
        return true;
    qsort(victims->items, victims->count, sizeof(struct victim), by_leader);

    const bool is_seated = seat_jobs(victims->jobs, &seating, error);

    if (is_seated)
        find_blockers(victims, &seating);
    for (uint32_t i = 0; i < victims->jobs->record_count; i++)
        snug_allocation_destroy(seating.allocations[i]);
    free(seating.allocations);
    free(seating.seats);
    return is_seated;
}

void victims_release(struct victims *victims)
{
    slurm_free_job_info_msg(victims->jobs);
    free(victims->items);
}
