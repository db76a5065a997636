/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/preempt/protect.h"

#include "plugins/controller/preemption.h"
#include "plugins/select/preempt/limits.h"
#include "plugins/select/preempt/paused.h"

static bool may_yield(const struct attempt *attempt, const job_record_t *suspended)
{
    if (!attempt->may_preempt_on || !outranks(attempt->job, suspended))
        return false;

    const struct snug_settings settings = site_settings_of(suspended);

    return attempt->now < snug_cores_kept_from(&settings, suspended->suspend_time);
}

void exclude_seat(struct attempt *attempt, const struct seat *seat)
{
    bitstr_t *cores = seat_core_map(seat);

    if (!attempt->excluded)
        attempt->excluded = build_core_array();
    if (attempt->excluded[seat->node->index]) {
        bit_or(attempt->excluded[seat->node->index], cores);
        FREE_NULL_BITMAP(cores);
    } else {
        attempt->excluded[seat->node->index] = cores;
    }
}

bool protect_suspended(struct attempt *attempt, enum protection protection)
{
    const struct paused_list list = paused_jobs();
    bool any_may_yield = false;

    if (list.count == 0)
        return false;
    free_core_array(&attempt->excluded);
    attempt->excluded = reserved_cores(&attempt->call);
    job_set_clear(&attempt->yielding);
    for (uint32_t i = 0; protection != PROTECT_NONE && i < list.count; i++) {
        job_record_t *const job = list.jobs[i].job;

        if (!awaits_resume(&list.jobs[i]))
            continue;

        const bool could_yield = may_yield(attempt, job);
        const bool yields = could_yield && protection != PROTECT_ALL;

        any_may_yield |= could_yield;
        if (yields)
            job_set_add_id(&attempt->yielding, job->job_id);
        for (struct seat seat = {.job = job}; next_seat(&seat);) {
            if (!yields || protection == PROTECT_CORES ||
                !bit_test(attempt->may_preempt_on, seat.node->index))
                exclude_seat(attempt, &seat);
        }
    }
    job_set_sort(&attempt->yielding);
    return any_may_yield;
}

void lend_seat(const struct attempt *attempt, const struct seat *seat, bool lends)
{
    uint64_t *const booked = &select_node_usage[seat->node->index].alloc_memory;

    if (limits_of(seat->node)->lends_memory && bit_test(attempt->may_preempt_on, seat->node->index))
        *booked = lends ? *booked - seat_memory_booked(seat) : *booked + seat_memory_booked(seat);
}

void lend_memory(const struct attempt *attempt, bool lends)
{
    for (uint32_t i = 0; i < attempt->yielding.count; i++) {
        struct seat seat = {.job = find_job_record(attempt->yielding.ids[i])};

        while (seat.job && next_seat(&seat))
            lend_seat(attempt, &seat, lends);
    }
}

time_t protected_until(const struct attempt *attempt, bitstr_t *nodes)
{
    const struct paused_list list = paused_jobs();
    time_t latest = 0;

    for (uint32_t i = 0; i < list.count; i++) {
        const job_record_t *const job = list.jobs[i].job;

        if (!awaits_resume(&list.jobs[i]) || !bit_overlap_any(job->node_bitmap, nodes))
            continue;

        const job_record_t *const preemptor = find_job_record(list.jobs[i].preemptor);
        const time_t resumes = preemptor && IS_JOB_RUNNING(preemptor)
                                   ? MAX(preemptor->end_time, attempt->now)
                                   : attempt->now;

        latest = MAX(latest, resumes + MAX(job->end_time - job->suspend_time, 1));
    }
    return latest;
}

const job_record_t *protected_job_on(bitstr_t *nodes)
{
    const struct paused_list list = paused_jobs();

    for (uint32_t i = 0; i < list.count; i++) {
        if (awaits_resume(&list.jobs[i]) && bit_overlap_any(list.jobs[i].job->node_bitmap, nodes))
            return list.jobs[i].job;
    }
    return NULL;
}
