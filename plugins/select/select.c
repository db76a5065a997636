/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The entry points of the wrapper around select/cons_tres. It has that plugin's name and id,
 * so saved jobs do not depend on it. Slurm finds all other entry points in cons_tres itself.
 */
#include "plugins/compat/identity.h"
#include "plugins/controller/job_view.h"
#include "plugins/controller/policy.h"
#include "plugins/controller/preemption.h"
#include "plugins/select/hwloc_files.h"
#include "plugins/select/loan_counts.h"
#include "plugins/select/loans.h"
#include "plugins/select/node_counts.h"
#include "plugins/select/place.h"
#include "plugins/select/removals.h"
#include "plugins/select/signal_retry.h"
#include "plugins/select/suspend.h"
#include "plugins/select/sync.h"
#include "plugins/select/timer.h"
#include "plugins/select/waits.h"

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
void select_p_job_mem_reduce(job_record_t *job);
policy_text_function select_p_snug_policy;

static time_t do_timed_work(void)
{
    const time_t now = time(NULL);

    if (!policy_in_force())
        return SNUG_NEVER;
    state_enter();
    if (state.has_just_taken_over)
        signal_retry_take_over();
    state.has_just_taken_over = false;

    const time_t next_resume = resume_due_jobs(now);
    const time_t next_loan = loans_advance(now);
    const time_t next_signal = signal_retry_send_due(now);
    const time_t next_retry = waits_retry_due(now);

    state_leave(SLURM_SUCCESS);
    return MIN(MIN(next_resume, next_loan), MIN(next_signal, next_retry));
}

/* Cores or a place under a cap may have come free for a suspended job. */
static void look_for_jobs_to_resume(void)
{
    if (state.signal_retries.count ||
        (state.cluster && state.cluster->jobs[SNUG_JOB_SUSPENDED].count))
        timer_wake_at(0);
}

/* Clients and slurmd may load this file too, so the policy waits for select_p_node_init(). */
int init(void)
{
    const char *const missing = cons_tres_find_entry_points(&state.cons_tres);

    if (missing) {
        error("snug: Slurm's select/cons_tres has no %s, so snug cannot wrap it", missing);
        return SLURM_ERROR;
    }
    state.audits = getenv("SNUG_AUDIT");
    timer_set_work(do_timed_work);
    return state.cons_tres.init();
}

int fini(void)
{
    /* A client has nothing to free, and may lack the functions that would do it. */
    if (policy_in_force()) {
        timer_stop();
        sync_drop_model();
        removals_free();
        node_counts_forget();
        free(state.signal_retries.items);
        free(state.waits.items);
        free(state.loans.items);
        state = (struct state){.cons_tres = state.cons_tres};
        policy_release();
    }
    state.cons_tres.fini();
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
    if (running_in_slurmctld() && !state.is_inside_reconfigure) {
        state_enter();
        sync_drop_model();
        if (policy_load())
            waits_reconsider_all();
        node_counts_forget();
        hwloc_files_read_again();
        identity_publish();
        state.has_just_taken_over |= !controller_is_in_charge();
        state.took_over_at = controller_is_in_charge() ? state.took_over_at : time(NULL) + 1;
        state.loans.count = 0;
        if (snug_preempts()) {
            list_for_each(part_list, warn_if_oversubscribed, NULL);
            timer_wake_at(0);
        }
        state_leave(SLURM_SUCCESS);
    }
    return state.cons_tres.node_init();
}

/* Called after slurm.conf has been read, and when scontrol has changed partitions or nodes. */
int select_p_reconfigure(void)
{
    state_enter();
    sync_nodes_change();
    state.is_inside_reconfigure = true;

    const int result = reconfigure_cons_tres();

    state.is_inside_reconfigure = false;
    return state_leave(result);
}

/* For snug's other plugins. The policy changes only under all of slurmctld's write locks. */
const char *select_p_snug_policy(size_t *length)
{
    const struct snug_conf *const policy = policy_in_force();

    *length = policy ? policy->length : 0;
    return policy ? policy->text : NULL;
}

/* NOLINTBEGIN(readability-non-const-parameter): the bitmaps are written through `call` */
int select_p_job_test(job_record_t *job, bitstr_t *nodes, uint32_t min_nodes, uint32_t max_nodes,
                      uint32_t wanted_nodes, uint16_t mode, list_t *candidates, list_t **preemptees,
                      JOB_TEST_TAIL_PARAMETERS)
{
    const struct job_test_call call = {job,  nodes,      min_nodes,  max_nodes,        wanted_nodes,
                                       mode, candidates, preemptees, {JOB_TEST_TAIL()}};

    return place_job(call);
}
/* NOLINTEND(readability-non-const-parameter) */

int select_p_job_begin(job_record_t *job)
{
    state_enter();
    return state_leave(begin_job(job));
}

int select_p_select_nodeinfo_set(job_record_t *job)
{
    state_enter();
    /* It may have taken cores that were idle. */
    look_for_jobs_to_resume();
    return state_leave(add_started_job(job));
}

int select_p_job_fini(job_record_t *job)
{
    state_enter();
    on_end(job);
    node_counts_release(job);
    removals_note_end(job);
    sync_job_changes(job);
    look_for_jobs_to_resume();

    const struct hidden_gres hidden = loan_counts_hide_lenders();
    const int result = state.cons_tres.job_fini(job);

    loan_counts_show_lenders(hidden);
    loans_note_end(job);
    return state_leave(result);
}

int select_p_job_suspend(job_record_t *job, bool indefinitely)
{
    state_enter();
    look_for_jobs_to_resume();
    return state_leave(on_suspend(job, indefinitely));
}

int select_p_job_resume(job_record_t *job, bool indefinitely)
{
    state_enter();
    return state_leave(on_resume(job, indefinitely));
}

/* Newer releases put off freeing the node's cores, and forget to if another job ends first. */
int select_p_job_resized(job_record_t *job, node_record_t *node)
{
    state_enter();

    const int result = state.cons_tres.job_resized(job, node);

    update_core_usage();
    node_counts_release_node(job, node);
    sync_job_gets_nodes(job);
    look_for_jobs_to_resume();
    return state_leave(result);
}

int select_p_job_expand(job_record_t *from, job_record_t *to)
{
    state_enter();
    sync_job_gets_nodes(from);
    sync_job_gets_nodes(to);
    return state_leave(state.cons_tres.job_expand(from, to));
}

/* Slurm calls this from 26.05 on, and changes the job's record afterwards. */
void select_p_job_mem_reduce(job_record_t *job)
{
    state_enter();
    if (state.cons_tres.job_mem_reduce)
        state.cons_tres.job_mem_reduce(job);
    sync_job_gets_nodes(job);
    look_for_jobs_to_resume();
    state_leave(SLURM_SUCCESS);
}
