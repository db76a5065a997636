/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/controller/partition_view.h"

#include "common/names.h"
#include "plugins/controller/node_view.h"

struct rivalry {
    const part_record_t *partition;
    const job_record_t *job;
    time_t now;
};

static bool runs_a_job(const part_record_t *partition)
{
    bitstr_t *not_idle = bit_copy(partition->node_bitmap);
    const node_record_t *node;

    bit_and_not(not_idle, idle_node_bitmap);

    int i = (int)bit_ffs(not_idle);

    /* A node that is down or completing is not idle either. */
    for (node = NULL; i >= 0 && (node = next_node_in(not_idle, &i)) && !node->run_job_cnt;)
        i++;
    FREE_NULL_BITMAP(not_idle);
    return node;
}

static int waits_there(void *record, void *argument)
{
    const job_record_t *const other = record;
    const struct rivalry *const rivalry = argument;

    /* The pending tasks of an array share one record. */
    if (other == rivalry->job)
        return other->array_recs && other->array_recs->task_cnt > 1;
    return IS_JOB_PENDING(other) && other->priority && other->details &&
           other->details->begin_time && other->details->begin_time <= rivalry->now &&
           other->partition && snug_names_have(other->partition, rivalry->partition->name);
}

bool partition_is_idle(const part_record_t *partition, const job_record_t *job)
{
    struct rivalry rivalry = {partition, job, time(NULL)};

    return partition->node_bitmap && !runs_a_job(partition) &&
           !list_find_first(job_list, waits_there, &rivalry);
}
