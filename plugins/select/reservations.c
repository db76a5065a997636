/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/reservations.h"

bool has_reservations(void)
{
    return resv_list && !list_is_empty(resv_list);
}

struct deadline {
    const job_record_t *job;
    time_t at;
};

static int find_deadline(void *item, void *argument)
{
    const slurmctld_resv_t *const reservation = item;
    struct deadline *const deadline = argument;
    const job_record_t *const job = deadline->job;

    /* A floating one never begins, and a job may outlast a flexible one of its own. */
    if (reservation == job->resv_ptr) {
        if (!(reservation->flags & RESERVE_FLAG_FLEX) && job->end_time <= reservation->end_time)
            deadline->at = MIN(deadline->at, reservation->end_time);
    } else if (!(reservation->flags & RESERVE_FLAG_TIME_FLOAT) && reservation->node_bitmap &&
               reservation->start_time >= job->end_time &&
               bit_overlap_any(reservation->node_bitmap, job->node_bitmap)) {
        deadline->at = MIN(deadline->at, reservation->start_time);
    }
    return 0;
}

time_t reservation_deadline(const struct snug_query *query, const struct snug_job *job)
{
    struct deadline deadline = {find_job_record(job->id), SNUG_NEVER};

    (void)query;
    if (deadline.job && deadline.job->node_bitmap)
        list_for_each(resv_list, find_deadline, &deadline);
    return deadline.at;
}

struct clearing {
    const struct job_test *test;
    bitstr_t *nodes;
};

static int clear_if_in_the_way(void *item, void *argument)
{
    const slurmctld_resv_t *const reservation = item;
    const struct clearing *const clearing = argument;
    const time_t now = clearing->test->query.question.now;
    const uint32_t time_limit = clearing->test->query.job.time_limit;
    const time_t start =
        reservation->start_time + (reservation->flags & RESERVE_FLAG_TIME_FLOAT ? now : 0);

    if (reservation->node_bitmap && !reservation->core_bitmap &&
        (!time_limit || start < now + time_limit) &&
        (reservation->end_time > now || (reservation->flags & RESERVE_FLAG_TIME_FLOAT)))
        bit_and_not(clearing->nodes, reservation->node_bitmap);
    return 0;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): they are written through `clearing`. */
void clear_reserved_nodes(const struct job_test *test, bitstr_t *nodes)
{
    struct clearing clearing = {test, nodes};

    if (has_reservations() && !test->job->resv_ptr)
        list_for_each(resv_list, clear_if_in_the_way, &clearing);
}
