/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/resume/victims.h"

#include <string.h>

#include "common/array.h"
#include "common/sched/resume.h"
#include "plugins/compat/job_hosts.h"
#include "tools/snug/site/controller.h"

/* A job's cores on one host. */
struct alloc {
    const job_info_t *job;
    const struct snug_host *host;
};

struct alloc_list {
    struct snug_allocation **allocations; /* by the job's index */
    struct alloc *allocs;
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

static bool share_a_node(const job_info_t *first, const job_info_t *second)
{
    for (const int32_t *a = first->node_inx; a && a[0] != -1; a += 2) {
        for (const int32_t *b = second->node_inx; b && b[0] != -1; b += 2) {
            if (a[0] <= b[1] && b[0] <= a[1])
                return true;
        }
    }
    return false;
}

static bool share_a_core(const job_info_t *first, const job_info_t *second)
{
    struct snug_error ignored;
    struct snug_allocation *const a = read_job_hosts(first, &ignored);
    struct snug_allocation *const b = read_job_hosts(second, &ignored);
    bool do_share = false;

    for (uint32_t i = 0; a && b && !do_share && i < a->host_count; i++) {
        for (uint32_t j = 0; j < b->host_count; j++)
            do_share |= strcmp(a->hosts[i].name, b->hosts[j].name) == 0 &&
                        hwloc_bitmap_intersects(a->hosts[i].cores, b->hosts[j].cores);
    }
    snug_allocation_destroy(a);
    snug_allocation_destroy(b);
    return do_share;
}

bool has_started_on_victim(const job_info_t *job, const job_info_t *victim)
{
    /* Within one second, only the cores tell which came first. */
    return job->start_time >= victim->suspend_time && share_a_node(job, victim) &&
           (job->start_time > victim->suspend_time || share_a_core(job, victim));
}

static uint32_t leader_id(const job_info_t *job)
{
    return job->het_job_id ? job->het_job_id : client_job_id(job);
}

static int compare_descending(int64_t a, int64_t b)
{
    return a > b ? -1 : a < b;
}

/* QOS priorities are unknown here, but of two victims on one core the younger has the higher. */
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
        for (uint32_t host = 0; host < allocation->host_count; host++) {
            list->allocs = snug_grow(list->allocs, list->count, sizeof(struct alloc));
            list->allocs[list->count++] = (struct alloc){job, &allocation->hosts[host]};
        }
    }
    if (list->count)
        qsort(list->allocs, list->count, sizeof(struct alloc), by_host_and_turn);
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
        const struct alloc *const alloc = &list->allocs[i];
        const struct victim key = {.job = alloc->job};
        struct victim *const victim =
            bsearch(&key, victims->items, victims->count, sizeof(key), by_leader);

        for (size_t j = i; victim && !victim->blocker && j-- > 0;) {
            const struct alloc *const ahead = &list->allocs[j];

            if (strcmp(ahead->host->name, alloc->host->name) != 0)
                break;
            if (hwloc_bitmap_intersects(ahead->host->cores, alloc->host->cores))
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

        if (is_victim(job) && leader_id(job) == client_job_id(job)) {
            victims->items = snug_grow(victims->items, victims->count, sizeof(struct victim));
            victims->items[victims->count++] = (struct victim){.job = job};
        }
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
    free(list.allocs);
    return is_listed;
}

void victims_release(struct victims *victims)
{
    slurm_free_job_info_msg(victims->jobs);
    free(victims->items);
}
