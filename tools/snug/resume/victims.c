/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/resume/victims.h"

#include <string.h>

#include "common/array.h"
#include "common/sched/resume.h"
#include "plugins/compat/job_hosts.h"
#include "plugins/compat/loaded_jobs.h"
#include "tools/snug/site/controller.h"
#include "tools/snug/site/gres_text.h"
#include "tools/snug/site/loans.h"

/* A job's cores on one host. */
struct alloc {
    const job_info_t *job;
    const struct snug_host *host;
    const char *gres; /* or NULL */
};

struct alloc_list {
    struct snug_allocation **allocations; /* by the job's index */
    struct alloc *items;
    size_t count;
};

static bool is_running(const job_info_t *job)
{
    return (job->job_state & JOB_STATE_BASE) == JOB_RUNNING;
}

bool is_victim(const job_info_t *job)
{
    const bool is_stopped_by_hand = snug_is_stopped_by_hand(
        job->priority, job->state_reason == WAIT_HELD || job->state_reason == WAIT_HELD_USER);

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

/*
 * QOS priorities are unknown here. Of two victims on one core, the one that started later has
 * preempted the other, and so has the higher priority.
 */
static struct snug_turn turn_of(const job_info_t *job)
{
    return (struct snug_turn){.start = job->start_time, .id = leader_id(job)};
}

/* Running jobs come first. */
static int by_host_and_turn(const void *first, const void *second)
{
    const struct alloc *const a = first;
    const struct alloc *const b = second;
    int order = strcmp(a->host->name, b->host->name);

    order = order ? order : compare_descending(is_running(a->job), is_running(b->job));
    return order ? order : snug_compare_turns(turn_of(a->job), turn_of(b->job));
}

static bool list_allocs(const job_info_msg_t *jobs, struct alloc_list *list,
                        struct snug_error *error)
{
    list->allocations = snug_allocate(jobs->record_count, sizeof(struct snug_allocation *));
    for (uint32_t i = 0; i < jobs->record_count; i++) {
        const job_info_t *const job = &jobs->job_array[i];

        /* A job that only stages files has no nodes. */
        if (!(is_running(job) || is_victim(job)) || !job->nodes || !*job->nodes)
            continue;

        const struct snug_allocation *const allocation = list->allocations[i] =
            read_job_hosts(job, error);

        if (!allocation)
            return snug_fail_within(error, "job %u", client_job_id(job));
        for (uint32_t host = 0; host < allocation->host_count; host++)
            SNUG_APPEND(
                *list,
                (struct alloc){job, &allocation->hosts[host],
                               host < job->gres_detail_cnt ? job->gres_detail_str[host] : NULL});
    }
    if (list->count)
        qsort(list->items, list->count, sizeof(struct alloc), by_host_and_turn);
    return true;
}

static int by_leader(const void *first, const void *second)
{
    return compare_descending(leader_id(((const struct victim *)second)->job),
                              leader_id(((const struct victim *)first)->job));
}

static void find_blockers(struct victims *victims, const struct alloc_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        const struct alloc *const alloc = &list->items[i];
        const struct victim key = {.job = alloc->job};
        struct victim *const victim =
            bsearch(&key, victims->items, victims->count, sizeof(key), by_leader);
        const struct snug_loan loan = loan_of(alloc->job);

        for (size_t j = i; victim && !victim->blocker && j-- > 0;) {
            const struct alloc *const ahead = &list->items[j];

            if (strcmp(ahead->host->name, alloc->host->name) != 0)
                break;
            if (hwloc_bitmap_intersects(ahead->host->cores, alloc->host->cores) ||
                (loan.stage == SNUG_LOAN_LENT && gres_has_gpu(ahead->gres, loan.gpu)))
                victim->blocker = ahead->job;
        }
    }
}

bool victims_load(struct victims *victims, struct snug_error *error)
{
    struct alloc_list list = {0};

    *victims = (struct victims){0};
    if (slurm_load_jobs(0, &victims->jobs, SHOW_ALL | SHOW_DETAIL | SHOW_LOCAL) != SLURM_SUCCESS)
        return controller_failed(error);
    for (uint32_t i = 0; i < victims->jobs->record_count; i++) {
        const job_info_t *const job = &victims->jobs->job_array[i];

        if (is_victim(job) && leader_id(job) == client_job_id(job))
            SNUG_APPEND(*victims, (struct victim){.job = job});
        /* Slurm sets this time at a resume too. */
        if (is_running(job) && job->suspend_time > victims->last_resumed_at)
            victims->last_resumed_at = job->suspend_time;
    }
    if (victims->count == 0)
        return true;
    qsort(victims->items, victims->count, sizeof(struct victim), by_leader);

    const bool is_listed = list_allocs(victims->jobs, &list, error);

    if (is_listed)
        find_blockers(victims, &list);
    for (uint32_t i = 0; i < victims->jobs->record_count; i++)
        snug_allocation_destroy(list.allocations[i]);
    free(list.allocations);
    free(list.items);
    return is_listed;
}

void victims_release(struct victims *victims)
{
    free_loaded_jobs(victims->jobs);
    free(victims->items);
}
