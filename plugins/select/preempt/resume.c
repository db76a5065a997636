/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/preempt/resume.h"

#include <stdlib.h>

#include "common/minmax.h"
#include "common/value.h"
#include "plugins/controller/preemption.h"
#include "plugins/select/books.h"
#include "plugins/select/preempt/holdings.h"
#include "plugins/select/preempt/paused.h"
#include "plugins/select/preempt/suspend.h"
#include "plugins/select/residents.h"

/*
 * A node takes two seconds to stop a job, and slurmd keeps no order among the requests that wait
 * meanwhile. Without this pause, a burst of short preemptors would pile them up.
 */
enum { LEAST_SUSPENSION_SECONDS = 3 };

static bool seat_on(job_record_t *job, const node_record_t *node, struct seat *seat)
{
    for (*seat = (struct seat){.job = job}; job && next_seat(seat);) {
        if (seat->node == node)
            return true;
    }
    return false;
}

static bool holds_any_of(job_record_t *job, const node_record_t *node, bitstr_t *cores)
{
    struct seat seat;

    if (!seat_on(job, node, &seat))
        return false;

    bitstr_t *held = seat_core_map(&seat);
    const bool overlaps = bit_overlap_any(held, cores);

    FREE_NULL_BITMAP(held);
    return overlaps;
}

/* cons_tres frees a job's cores when it ends, before its processes and its epilog have. */
static bool is_still_ending_on(const node_record_t *node, bitstr_t *cores)
{
    list_itr_t *const jobs = list_iterator_create(job_list);
    bool found = false;

    for (job_record_t *job; !found && (job = list_next(jobs));) {
        found = IS_JOB_COMPLETING(job) && job->node_bitmap_cg &&
                bit_test(job->node_bitmap_cg, node->index) && holds_any_of(job, node, cores);
    }
    list_iterator_destroy(jobs);
    return found;
}

/* Negative if `a` resumes before `b`. At equal priority, the younger may be the other's preemptor.
 */
static int compare_turns(const job_record_t *a, const job_record_t *b)
{
    const uint32_t a_priority = a->qos_ptr ? a->qos_ptr->priority : 0;
    const uint32_t b_priority = b->qos_ptr ? b->qos_ptr->priority : 0;

    if (a_priority != b_priority)
        return a_priority > b_priority ? -1 : 1;
    if (a->start_time != b->start_time)
        return a->start_time > b->start_time ? -1 : 1;
    return a->job_id > b->job_id ? -1 : a->job_id < b->job_id;
}

static bool are_cores_busy(const node_record_t *node, bitstr_t *cores)
{
    bitstr_t *busy = busy_core_map(node);
    const bool overlaps = bit_overlap_any(busy, cores);

    FREE_NULL_BITMAP(busy);
    return overlaps;
}

static bool seat_is_free(const struct seat *seat, bitstr_t *cores)
{
    const node_record_t *const node = seat->node;
    uint64_t memory = select_node_usage[node->index].alloc_memory;
    uint32_t cap = SNUG_UNLIMITED;
    uint32_t others = 0;
    uint32_t count;

    if (IS_NODE_DOWN(node) || are_cores_busy(node, cores))
        return false;

    const struct resident *const residents = residents_on(node, &count);

    for (uint32_t i = 0; i < count; i++) {
        job_record_t *const other = find_job_record(residents[i].job_id);
        const bool is_another = residents[i].job_id != seat->job->job_id;
        const bool is_paused = other && is_another && is_suspended_by_snug(other);
        const bool goes_first =
            is_paused && !is_stopped_by_hand(other) && compare_turns(other, seat->job) < 0;
        struct seat others_seat;
        /* A preemptor that a person has suspended needs its cores when that person resumes it. */
        const bool is_owed_cores = goes_first || (other && !is_paused && IS_JOB_SUSPENDED(other) &&
                                                  outranks(other, seat->job));

        if (is_owed_cores && holds_any_of(other, node, cores))
            return false;
        if (is_paused && !goes_first && seat_on(other, node, &others_seat)) {
            memory = snug_left(memory, seat_memory_booked(&others_seat));
            continue;
        }
        others += is_another;
        cap = residents[i].is_enforced ? snug_min(cap, residents[i].cap) : cap;
    }
    if (others + node->comp_job_cnt >= cap ||
        memory > snug_left(node->real_memory, node->mem_spec_limit))
        return false;
    return !node->comp_job_cnt || !is_still_ending_on(node, cores);
}

bool has_room_to_resume(job_record_t *job)
{
    bool has_room = true;

    for (struct seat seat = {.job = job}; has_room && next_seat(&seat);) {
        bitstr_t *cores = seat_core_map(&seat);

        has_room = seat_is_free(&seat, cores);
        FREE_NULL_BITMAP(cores);
    }
    return has_room;
}

static bool is_due(job_record_t *leader)
{
    job_record_t **components = components_of(leader);
    bool due = time(NULL) >= leader->suspend_time + LEAST_SUSPENSION_SECONDS;

    for (size_t i = 0; due && components[i]; i++) {
        job_record_t *const job = components[i];

        due = !IS_JOB_SUSPENDED(job) || (!is_stopped_by_hand(job) && has_room_to_resume(job));
    }
    xfree(components);
    return due;
}

static int in_turn(const void *first, const void *second)
{
    return compare_turns(*(job_record_t *const *)first, *(job_record_t *const *)second);
}

bool resume_due_jobs(void)
{
    const struct paused_list list = paused_jobs();
    job_record_t **queue = xcalloc(list.count + 1, sizeof(job_record_t *));
    uint32_t count = 0;

    for (uint32_t i = 0; i < list.count; i++) {
        job_record_t *const job = list.jobs[i].job;

        /* Slurm resumes a heterogeneous job only as a whole, through its leader. */
        if (list.jobs[i].preemptor && (!job->het_job_id || job->het_job_list))
            queue[count++] = job;
    }
    qsort(queue, count, sizeof(job_record_t *), in_turn);
    for (uint32_t i = 0; i < count; i++) {
        if (is_due(queue[i]))
            resume_victim(queue[i], "its cores are free");
    }
    xfree(queue);
    return count > 0;
}
