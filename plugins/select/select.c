/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The entry points of the wrapper around select/cons_tres. It has the stock plugin's name and id,
 * so saved jobs do not depend on it. Slurm finds all other entry points in the stock plugin.
 */
#include "plugins/compat/identity.h"
#include "plugins/controller/job_view.h"
#include "plugins/controller/policy.h"
#include "plugins/controller/preemption.h"
#include "plugins/select/clock.h"
#include "plugins/select/cluster.h"
#include "plugins/select/place.h"
#include "plugins/select/preempt/delivery.h"
#include "plugins/select/preempt/limits.h"
#include "plugins/select/preempt/paused.h"
#include "plugins/select/preempt/removals.h"
#include "plugins/select/preempt/resume.h"
#include "plugins/select/preempt/suspend.h"
#include "plugins/select/residents.h"
#include "plugins/select/stock.h"
#include "plugins/select/waiting.h"

const char plugin_name[] = "Trackable RESources (TRES) Selection plugin, wrapped by snug";
const char plugin_type[] = "select/cons_tres";
const uint32_t plugin_id = SELECT_PLUGIN_CONS_TRES;
const uint32_t plugin_version = SLURM_VERSION_NUMBER;

int init(void);
int fini(void);
int select_p_node_init(void);
int select_p_reconfigure(void);
job_test_function select_p_job_test;
int select_p_job_begin(job_record_t *job);
int select_p_select_nodeinfo_set(job_record_t *job);
int select_p_job_fini(job_record_t *job);
int select_p_job_suspend(job_record_t *job, bool indefinitely);
int select_p_job_resume(job_record_t *job, bool indefinitely);
int select_p_job_resized(job_record_t *job, node_record_t *node);
int select_p_job_expand(job_record_t *from, job_record_t *to);

static bool is_inside_reconfigure;
static bool has_just_taken_over;

static bool tick(void)
{
    if (has_just_taken_over)
        delivery_watch_all_possible_victims();
    has_just_taken_over = false;

    const bool has_victims = resume_due_jobs();

    return delivery_repeat() || has_victims;
}

static void forget_cluster(void)
{
    place_forget();
    residents_forget();
    paused_forget();
    limits_forget();
    cluster_forget();
}

/* Clients and slurmd may load this file too, so the policy waits for select_p_node_init(). */
int init(void)
{
    const char *const missing = stock_find_entry_points();

    if (missing) {
        error("snug: Slurm's select/cons_tres has no %s, so snug cannot wrap it", missing);
        return SLURM_ERROR;
    }
    clock_set_tick(tick);
    return stock.init();
}

int fini(void)
{
    /* A client has nothing to free, and may lack the functions that would do it. */
    if (policy_in_force()) {
        clock_stop();
        forget_cluster();
        delivery_forget();
        removals_forget();
        policy_release();
    }
    stock.fini();
    return SLURM_SUCCESS;
}

static int warn_if_oversubscribed(void *item, void *unused)
{
    const part_record_t *const partition = item;

    (void)unused;
    if (shares_cores(partition))
        error("snug: OverSubscribe lets jobs of partition %s share cores, so snug suspends none of "
              "them",
              partition->name);
    return 0;
}

/* Slurm calls this whenever it has read slurm.conf; cons_tres also does, from its reconfigure. */
int select_p_node_init(void)
{
    if (running_in_slurmctld() && !is_inside_reconfigure) {
        forget_cluster();
        if (policy_load())
            forget_all_waits();
        identity_publish();
        has_just_taken_over |= !controller_is_in_charge();
        if (snug_preempts()) {
            list_for_each(part_list, warn_if_oversubscribed, NULL);
            clock_start_ticking();
        }
    }
    return stock.node_init();
}

/* Called after slurm.conf has been read, and when scontrol has changed partitions or nodes. */
int select_p_reconfigure(void)
{
    forget_cluster();
    is_inside_reconfigure = true;

    const int result = book_all_jobs(stock.reconfigure);

    is_inside_reconfigure = false;
    return result;
}

/* NOLINTBEGIN(readability-non-const-parameter): the bitmaps are written through `call` */
int select_p_job_test(job_record_t *job, bitstr_t *nodes, uint32_t min_nodes, uint32_t max_nodes,
                      uint32_t wanted_nodes, uint16_t mode, list_t *candidates, list_t **preemptees,
                      JOB_TEST_TAIL_PARAMETERS)
{
    const struct job_test_call call = {job,  nodes,      min_nodes,  max_nodes,        wanted_nodes,
                                       mode, candidates, preemptees, {JOB_TEST_TAIL()}};

    return place_job(&call);
}
/* NOLINTEND(readability-non-const-parameter) */

int select_p_job_begin(job_record_t *job)
{
    return begin_job(job);
}

int select_p_select_nodeinfo_set(job_record_t *job)
{
    residents_add(job);
    return book_started_job(job);
}

int select_p_job_fini(job_record_t *job)
{
    removals_note_end(job);
    return stock.job_fini(job);
}

int select_p_job_suspend(job_record_t *job, bool indefinitely)
{
    return on_suspend(job, indefinitely);
}

int select_p_job_resume(job_record_t *job, bool indefinitely)
{
    return on_resume(job, indefinitely);
}

/* Newer releases put off freeing the node's cores, and forget to if another job ends first. */
int select_p_job_resized(job_record_t *job, node_record_t *node)
{
    const int result = stock.job_resized(job, node);

    update_core_books();
    return result;
}

int select_p_job_expand(job_record_t *from, job_record_t *to)
{
    residents_forget();
    return stock.job_expand(from, to);
}
