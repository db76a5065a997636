/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/suspend.h"

#include "common/minmax.h"
#include "common/sched/explain_preemption.h"
#include "common/sched/resume.h"
#include "plugins/compat/select_signals.h"
#include "plugins/controller/policy.h"
#include "plugins/controller/preemption.h"
#include "plugins/controller/report.h"
#include "plugins/select/costs.h"
#include "plugins/select/exclusive_topo.h"
#include "plugins/select/loan_counts.h"
#include "plugins/select/loans.h"
#include "plugins/select/node_counts.h"
#include "plugins/select/signal_retry.h"
#include "plugins/select/sync.h"
#include "plugins/select/timer.h"

static bool is_suspended_by_snug(const job_record_t *job)
{
    return IS_JOB_SUSPENDED(job) && suspension_state(job).preemptor != 0;
}

static void save_state(job_record_t *job, uint32_t preemptor)
{
    struct snug_suspension_state saved = suspension_state(job);
    char words[SNUG_DECISION_SIZE];
    struct snug_text text = snug_text_over(words, sizeof(words));

    saved.suspensions += preemptor != 0;
    saved.preemptor = preemptor;
    snug_state_say(&text, &saved);
    set_note(job, SNUG_NOTE_STATE, words);
    schedule_job_save();
    signal_retry_start(job);
}

void say_fullest_budget(struct snug_text *text, const struct snug_decision *decision,
                        const struct snug_job *victim)
{
    const struct snug_budget_use use =
        snug_fullest_budget(decision->query, decision->what_if, victim);

    snug_text_add(text, " node=%s held=%" PRIu64 "M", node_record_table_ptr[use.node]->name,
                  use.used);
    if (use.budget == UINT64_MAX)
        snug_text_add(text, " budget=unlimited");
    else
        snug_text_add(text, " budget=%" PRIu64 "M", use.budget);
}

static void report_suspension(const struct job_test *test, const struct snug_job *victim)
{
    job_record_t *const job = find_job_record(victim->id);
    char words[SNUG_DECISION_SIZE];
    struct snug_text text = snug_text_over(words, sizeof(words));

    snug_say_action(&text, "suspend", SNUG_MODE_ENFORCE);
    snug_text_add(&text, " for=%u", test->job->job_id);
    say_fullest_budget(&text, &test->decision, victim);
    snug_say_reason(&text, "QOS %s preempts %s", test->job->qos_ptr->name,
                    job->qos_ptr ? job->qos_ptr->name : "its QOS");
    report_decision(job, words);
}

int on_suspend(job_record_t *job, bool indefinitely)
{
    const int result = state.cons_tres.job_suspend(job, indefinitely || state.suspending_for);

    sync_job_changes(job);
    if (result == SLURM_SUCCESS && state.suspending_for) {
        node_counts_keep(job);
        save_state(job, state.suspending_for->job_id);
        loans_note_suspension(job, state.suspending_for);
    }
    return result;
}

static bool has_room_to_resume(const job_record_t *record)
{
    if (!policy_in_force())
        return true;
    sync_model();

    const struct snug_job *const job = model_job(record->job_id);

    return !job || snug_has_room_to_resume(state.cluster, job);
}

int on_resume(job_record_t *job, bool indefinitely)
{
    const char *const reason = state.resuming_because;
    const bool is_victim = is_suspended_by_snug(job);

    if (is_victim && ((!reason && !has_room_to_resume(job)) || is_kept_out_by_exclusive_topo(job)))
        return ESLURM_NODES_BUSY;

    const int result = state.cons_tres.job_resume(job, indefinitely || is_victim);
    char words[SNUG_DECISION_SIZE];
    struct snug_text text = snug_text_over(words, sizeof(words));

    sync_job_changes(job);
    if (result != SLURM_SUCCESS || !is_victim)
        return result;
    node_counts_release(job);
    save_state(job, 0);
    loans_note_resumption(job);
    snug_say_action(&text, "resume", SNUG_MODE_ENFORCE);
    snug_text_add(&text, " after=%llds", (long long)(time(NULL) - job->suspend_time));
    snug_say_reason(&text, "%s", reason ? reason : "resumed by hand");
    report_decision(job, words);
    costs_log_suspension(job, "it has resumed");
    return result;
}

void on_end(const job_record_t *job)
{
    const struct snug_job *const known = model_job(job->job_id);

    /* Slurm has changed the job's state already, and a requeued one counts as a new run. */
    if ((known && known->state == SNUG_JOB_SUSPENDED && known->preemptor) ||
        (!known && suspension_state(job).preemptor))
        costs_log_suspension(job, "it has ended while it was suspended");
}

static void resume(const struct snug_job *victim, const char *reason)
{
    state.resuming_because = reason;

    const int result = change_job_state(find_job_record(victim->id), RESUME_JOB);

    state.resuming_because = NULL;
    if (result != SLURM_SUCCESS)
        debug("snug: JobId=%u cannot be resumed yet: %s", victim->id, slurm_strerror(result));
}

static void resume_due_job(void *unused, struct snug_job *victim)
{
    (void)unused;
    resume(victim, "its cores are free");
    sync_changed_jobs();
}

time_t resume_due_jobs(time_t now)
{
    if (!state.cluster && !state.victims.count)
        return SNUG_NEVER;
    sync_model();

    const struct snug_jobs *const suspended = &state.cluster->jobs[SNUG_JOB_SUSPENDED];

    /* One of them may have gone down, or come back. */
    for (size_t i = 0; i < suspended->count; i++) {
        for (uint32_t j = 0; j < suspended->items[i]->alloc_count; j++)
            read_node_again(suspended->items[i]->allocs[j].node);
    }

    const time_t next = snug_resume_due_jobs(state.cluster, now, resume_due_job);

    costs_count_idle_cores(now);

    return next;
}

bool suspend_victims(const struct job_test *test)
{
    const struct snug_victims *const victims = &test->decision.victims;
    size_t done = 0;
    int result = SLURM_SUCCESS;

    signal_retry_expect(victims);
    state.suspending_for = test->job;
    while (done < victims->count && result == SLURM_SUCCESS) {
        result = change_job_state(find_job_record(victims->items[done].job->id), SUSPEND_JOB);
        done += result == SLURM_SUCCESS;
    }
    state.suspending_for = NULL;
    for (size_t i = 0; i < done; i++) {
        const struct snug_job *const leader = victims->items[i].job;

        for (const struct snug_job *job = leader; job; job = snug_next_component(leader, job))
            report_suspension(test, job);
    }
    if (result == SLURM_SUCCESS)
        return true;
    error("snug: JobId=%u cannot be suspended for JobId=%u: %s", victims->items[done].job->id,
          test->job->job_id, slurm_strerror(result));
    while (done-- > 0)
        resume(victims->items[done].job, "the preemptor could not start after all");
    return false;
}

int add_job_to_cons_tres(job_record_t *job)
{
    const uint32_t priority = job->priority;

    if (is_suspended_by_snug(job))
        job->priority = 0;
    loans_restore(job);

    const struct hidden_gres hidden = loan_counts_hide_lenders();
    const int result = state.cons_tres.nodeinfo_set(job);

    loan_counts_show_lenders(hidden);
    job->priority = priority;
    return result;
}

struct priorities {
    struct priority {
        job_record_t *job;
        uint32_t value;
    } * items;
    size_t count;
};

static int prepare_victim(void *item, void *argument)
{
    job_record_t *const job = item;
    struct priorities *const priorities = argument;

    loans_restore(job);
    if (is_suspended_by_snug(job)) {
        SNUG_APPEND(*priorities, (struct priority){job, job->priority});
        job->priority = 0;
        timer_wake_at(0);
    }
    return 0;
}

int reconfigure_cons_tres(void)
{
    struct priorities priorities = {0};

    node_counts_restore();
    list_for_each(job_list, prepare_victim, &priorities);

    const struct hidden_gres hidden = loan_counts_hide_lenders();
    const int result = state.cons_tres.reconfigure();

    loan_counts_show_lenders(hidden);
    loan_counts_reclaim();
    for (size_t i = 0; i < priorities.count; i++)
        priorities.items[i].job->priority = priorities.items[i].value;
    free(priorities.items);
    return result;
}
