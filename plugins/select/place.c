/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/place.h"

#include "plugins/controller/policy.h"
#include "plugins/controller/preemption.h"
#include "plugins/controller/report.h"
#include "plugins/select/advice.h"
#include "plugins/select/announce.h"
#include "plugins/select/assume.h"
#include "plugins/select/audit.h"
#include "plugins/select/bitmaps.h"
#include "plugins/select/confirm.h"
#include "plugins/select/costs.h"
#include "plugins/select/describe.h"
#include "plugins/select/exclusive_topo.h"
#include "plugins/select/fill.h"
#include "plugins/select/gres.h"
#include "plugins/select/loans.h"
#include "plugins/select/patience.h"
#include "plugins/select/removals.h"
#include "plugins/select/shared_gpus.h"
#include "plugins/select/suspend.h"
#include "plugins/select/sync.h"
#include "plugins/select/test_only.h"
#include "plugins/select/waits.h"

/* cons_tres names only the victims whose cores it needs, and none of those that a cap does. */
static void name_preemptees(const struct job_test_call *call, const struct snug_victims *victims)
{
    if (!call->preemptees || !victims->count)
        return;
    FREE_NULL_LIST(*call->preemptees);
    for (size_t i = 0; i < victims->count; i++) {
        /* Slurm removes those on the list. In an estimate it only informs, so it has everyone. */
        if (!victims->items[i].is_removed && call->mode == SELECT_MODE_RUN_NOW)
            continue;
        if (!*call->preemptees)
            *call->preemptees = list_create(NULL);
        list_append(*call->preemptees, find_job_record(victims->items[i].job->id));
    }
}

static int answer(struct job_test *test)
{
    job_record_t *const job = test->job;
    struct snug_decision *const decision = &test->decision;
    const time_t now = test->query.question.now;
    const time_t start_before = job->start_time;
    const bool awaits_registration = withhold_unregistered_gpus(test);
    const bool tries_other_features =
        test->call.candidates && has_untried_features(job) && waits_tries_other_features(job);

    withhold_exclusive_topo(test);
    mark_shared_gpus(test);
    test->query.question.has_candidates &= !tries_other_features;
    *decision = snug_decide(&test->query);
    patience_note_wait(test);
    if (decision->grant && put_into_record(decision->grant)) {
        name_preemptees(&test->call, &decision->victims);
        return SLURM_SUCCESS;
    }
    if (decision->grant) {
        log_internal_error(job, "cons_tres refuses what it has just granted");
        decision->start = SNUG_NEVER;
    }
    /* Nothing else would wake the scheduler. */
    if (awaits_registration || tries_other_features)
        snug_retry_by(&decision->retry_at, now + 1);
    if (test->query.job.settings.mode == SNUG_MODE_ENFORCE && !decision->grant &&
        decision->start > now)
        waits_explain(test);
    if (test->call.mode == SELECT_MODE_RUN_NOW) {
        const int refusal = test->refusal;

        free_job_resources(&job->job_resrcs);
        loans_request(test);
        return refusal;
    }
    job->start_time = decision->start == SNUG_NEVER ? start_before : decision->start;
    if (decision->start == SNUG_NEVER)
        return SLURM_ERROR;
    bitmap_from_bits(test->call.nodes, decision->nodes, state.cluster->node_count);
    /* Backfill then shows the start, and reserves nothing. */
    if (decision->needs_no_reservation && is_from_a_scheduler(test))
        bit_clear_all(test->call.nodes);
    return SLURM_SUCCESS;
}

/* Reservations are tried out with a job that has no id, and burst buffers with no nodes. */
static bool is_a_real_job(const struct job_test_call *call)
{
    const job_record_t *const job = call->job;

    return job->job_id && job->details && job->part_ptr && job->part_ptr->node_bitmap &&
           call->min_nodes > 0 && call->min_nodes <= call->max_nodes;
}

/* Caps and suspended jobs bind a job under Mode=off too. */
static bool is_left_to_cons_tres(const job_record_t *job)
{
    return !state.victims.count && !state.loans.count &&
           site_settings_of(job).mode == SNUG_MODE_OFF &&
           (!snug_conf_has_caps(policy_in_force()) || !snug_conf_enforces(policy_in_force()));
}

static bool is_placed_by_snug(const job_record_t *job)
{
    const struct snug_settings settings = site_settings_of(job);

    return settings.mode == SNUG_MODE_ENFORCE && settings.layout != SNUG_STYLE_OFF &&
           !unmodelled_setting();
}

int place_job(struct job_test_call call)
{
    struct job_test *const test = &state.test;

    /* Slurm takes --nodes=0-N from anyone. Such a job gets nodes, so every rule must see it. */
    if (!call.min_nodes && call.max_nodes && call.job->details && call.job->details->max_nodes) {
        call.min_nodes = 1;
        call.wanted_nodes = MAX(call.wanted_nodes, 1);
    }
    if (!policy_in_force() || !is_a_real_job(&call) ||
        (call.mode == SELECT_MODE_TEST_ONLY && !is_placed_by_snug(call.job)))
        return make_job_test_call(state.cons_tres.job_test, &call, NULL);
    if (call.mode == SELECT_MODE_TEST_ONLY)
        return answer_test_only(&call);

    state_enter();
    if (is_left_to_cons_tres(call.job)) {
        /* Other jobs may have needed a model, whose ended jobs would pile up. */
        if (state.cluster)
            sync_model();
        return state_leave(make_job_test_call(state.cons_tres.job_test, &call, NULL));
    }
    loan_counts_reclaim();
    sync_model_for_decision(&call);
    if (state.audits)
        audit_model(call.job);
    job_test_open(test, &call);
    advise_on_preemption(test);

    const int result = answer(test);
    const bool is_granted = result == SLURM_SUCCESS && call.mode == SELECT_MODE_RUN_NOW;
    const bool awaits_removals = is_granted && call.preemptees && *call.preemptees;

    if (awaits_removals)
        removals_expect(call.job, &test->decision.victims);
    if (!is_granted || awaits_removals)
        job_test_close(test);
    return state_leave(result);
}

int begin_job(job_record_t *job)
{
    static const char *const notes[] = {SNUG_NOTE_STATUS, SNUG_NOTE_STATE, SNUG_NOTE_LAYOUT,
                                        SNUG_NOTE_START, SNUG_NOTE_GPU};
    struct job_test *const test = &state.test;
    /* By its address, because an array task gets its id only between the answer and the start. */
    const bool is_granted = test->job == job && job->job_resrcs;
    const int result =
        !is_granted || suspend_victims(test) ? state.cons_tres.job_begin(job) : SLURM_ERROR;

    if (result == SLURM_SUCCESS) {
        /* Whatever was noted belongs to its wait, or to an earlier run. */
        waits_drop(job);
        patience_end(job);
        for (size_t i = 0; i < sizeof(notes) / sizeof(*notes); i++)
            set_note(job, notes[i], NULL);
    }
    if (result != SLURM_SUCCESS || !is_granted) {
        job_test_close(test);
        return result;
    }
    if (test->decision.layout_reason)
        announce_layout(job, test->decision.layout_reason);
    announce_advice(job, &test->decision);
    costs_log_start(test);

    const uint32_t asked_cpus = job->total_cpus;

    fill_nodes(test);
    note_start(test, asked_cpus);
    return result;
}

int add_started_job(job_record_t *job)
{
    const struct snug_decision *const decision = &state.test.decision;
    const bool has_begun = state.test.job == job;

    /* Otherwise cons_tres logs an error for the memory that is lent. */
    if (has_begun)
        lend_memory(decision->query, decision->what_if, true);
    loan_counts_free_lent_gpus();

    const int result = add_job_to_cons_tres(job);

    if (has_begun) {
        lend_memory(decision->query, decision->what_if, false);
        loan_counts_reclaim();
    }
    sync_job_gets_nodes(job);
    return result;
}
