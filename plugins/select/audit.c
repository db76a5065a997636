/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/audit.h"

#include <stdio.h>
#include <stdlib.h>

#include "plugins/controller/report.h"
#include "plugins/select/books.h"
#include "plugins/select/preempt/holdings.h"
#include "plugins/select/residents.h"

struct recount {
    uint32_t jobs;
    uint64_t sum_of_ids;
    bitstr_t *busy_cores;
};

static void count_job(job_record_t *job, struct recount *recounts)
{
    for (int i = 0; job->node_bitmap && next_node_in(job->node_bitmap, &i); i++) {
        recounts[i].jobs++;
        recounts[i].sum_of_ids += job->job_id;
    }
    for (struct seat seat = {.job = job}; IS_JOB_RUNNING(job) && next_seat(&seat);) {
        bitstr_t *cores = seat_core_map(&seat);

        bit_or(recounts[seat.node->index].busy_cores, cores);
        FREE_NULL_BITMAP(cores);
    }
}

static const char *difference(const node_record_t *node, const struct recount *recount)
{
    uint32_t count;
    const struct resident *const residents = residents_on(node, &count);
    uint64_t sum_of_ids = 0;
    bitstr_t *busy = busy_core_map(node);
    const bool same_cores = bit_equal(busy, recount->busy_cores);

    FREE_NULL_BITMAP(busy);
    for (uint32_t i = 0; i < count; i++)
        sum_of_ids += residents[i].job_id;
    if (count != recount->jobs || sum_of_ids != recount->sum_of_ids)
        return "jobs";
    return same_cores ? NULL : "busy cores";
}

void audit_if_asked(const struct attempt *attempt)
{
    static int is_asked = -1;

    if (is_asked < 0)
        is_asked = getenv("SNUG_AUDIT") != NULL;
    if (!is_asked)
        return;

    struct recount *recounts = xcalloc(node_record_count + 1, sizeof(*recounts));
    list_itr_t *const jobs = list_iterator_create(job_list);

    for (int i = 0; i < node_record_count; i++) {
        if (node_record_table_ptr[i])
            recounts[i].busy_cores = bit_alloc(node_record_table_ptr[i]->tot_cores);
    }
    for (job_record_t *job; (job = list_next(jobs));) {
        if (IS_JOB_RUNNING(job) || IS_JOB_SUSPENDED(job))
            count_job(job, recounts);
    }
    list_iterator_destroy(jobs);
    for (int i = 0; i < node_record_count; i++) {
        const node_record_t *const node = node_record_table_ptr[i];
        const char *const what = node ? difference(node, &recounts[i]) : NULL;
        char cause[256];

        if (what) {
            snprintf(cause, sizeof(cause), "the %s of node %s differ from a recount", what,
                     node->name);
            log_internal_error(attempt->job, cause);
        }
        FREE_NULL_BITMAP(recounts[i].busy_cores);
    }
    xfree(recounts);
}
