/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/compat/select.h"

bitstr_t **reserved_cores(const struct job_test_call *call)
{
#if SLURM_SINCE(23, 11)
    return call->tail.reserved ? copy_core_array(call->tail.reserved->exc_cores) : NULL;
#else
    return core_bitmap_to_array(call->tail.reserved);
#endif
}

static int ask_per_node(void *item, void *changed)
{
    gres_job_state_t *const wanted = ((gres_state_t *)item)->gres_data;

    if (wanted->gres_per_job && !wanted->gres_per_node && !wanted->gres_per_socket &&
        !wanted->gres_per_task) {
        wanted->gres_per_node = wanted->gres_per_job;
        list_append(changed, wanted);
    }
    return 0;
}

static void ask_per_job_again(void *item)
{
    ((gres_job_state_t *)item)->gres_per_node = 0;
}

/*
 * Held to one node, cons_tres 26.05 adds up the GPUs of all nodes that it tries, and would start
 * --gpus=6 on the third node with two. So it is asked for them per node, until the list is freed.
 */
static list_t *pin_gres_to_one_node(const struct job_test_call *call)
{
    if (!SLURM_SINCE(26, 5) || call->max_nodes != 1 || !call->job->gres_list_req ||
        call->job->details->max_nodes == 1)
        return NULL;

    list_t *const changed = list_create(ask_per_job_again);

    list_for_each(call->job->gres_list_req, ask_per_node, changed);
    return changed;
}

int make_job_test_call(job_test_function *function, const struct job_test_call *call,
                       bitstr_t **excluded)
{
    struct job_test_tail tail = call->tail;
#if SLURM_SINCE(23, 11)
    resv_exc_t reserved = tail.reserved ? *tail.reserved : (resv_exc_t){0};

    if (excluded) {
        reserved.exc_cores = excluded;
        tail.reserved = &reserved;
    }
#else
    if (excluded)
        tail.reserved = core_array_to_bitmap(excluded);
#endif

    list_t *pinned = pin_gres_to_one_node(call);
    const int result =
        function(call->job, call->nodes, call->min_nodes, call->max_nodes, call->wanted_nodes,
                 call->mode, call->candidates, call->preemptees, JOB_TEST_TAIL(tail.));

    FREE_NULL_LIST(pinned);
#if !SLURM_SINCE(23, 11)
    if (excluded)
        FREE_NULL_BITMAP(tail.reserved);
#endif
    return result;
}

struct window window_asked_about(const struct job_test_call *call)
{
#if SLURM_SINCE(24, 11)
    if (call->tail.window)
        return (struct window){call->tail.window->start, call->tail.window->end};
#endif
    (void)call;
    return (struct window){0};
}

void update_core_usage(void)
{
#if SLURM_SINCE(24, 5)
    part_data_rebuild_rows(select_part_record);
#endif
}

void pin_task_count(job_record_t *job, uint32_t tasks)
{
    /* From 23.02 on, a batch script is told only a task count that is marked as the user's. */
    const uint64_t mark = SLURM_SINCE(23, 2) ? JOB_NTASKS_SET : 0;

    if (!job->details->num_tasks || (job->bit_flags & mark) != mark)
        job->details->num_tasks = tasks;
    job->bit_flags |= mark;
}

bool survives_filling(const job_record_t *job)
{
#if SLURM_SINCE(23, 2)
    /* With -c and no -n, srun's step is sized from the job's CPUs, and then refused. */
    return job->batch_flag || (job->bit_flags & JOB_NTASKS_SET) || !(job->bit_flags & JOB_CPUS_SET);
#else
    (void)job;
    return true;
#endif
}
