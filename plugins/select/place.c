/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/place.h"

#include "plugins/controller/policy.h"
#include "plugins/controller/report.h"
#include "plugins/select/advice.h"
#include "plugins/select/announce.h"
#include "plugins/select/assume.h"
#include "plugins/select/audit.h"
#include "plugins/select/backend.h"
#include "plugins/select/bitmaps.h"
#include "plugins/select/costs.h"
#include "plugins/select/fill.h"
#include "plugins/select/gres.h"
#include "plugins/select/history.h"
#include "plugins/select/removals.h"
#include "plugins/select/suspend.h"
#include "plugins/select/sync.h"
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
    const time_t start_before = job->start_time;
    const bool awaits_registration = withhold_unregistered_gpus(test);
    const struct snug_decision *const decision = snug_decide(test->sched);

    history_record(test);
    if (decision->starts_now) {
        name_preemptees(&test->call, &decision->victims);
        return SLURM_SUCCESS;
    }
    /* A registration does not wake the scheduler. */
    if (awaits_registration)
        test->sched->decision.retry_at = MIN(decision->retry_at, test->sched->question.now + 1);
    if (test->sched->job.settings.mode == SNUG_MODE_ENFORCE &&
        decision->start > test->sched->question.now)
        waits_explain(test);
    if (test->call.mode == SELECT_MODE_RUN_NOW) {
        free_job_resources(&job->job_resrcs);
        return test->refusal;
    }
    job->start_time = decision->start == SNUG_NEVER ? start_before : decision->start;
    if (decision->start == SNUG_NEVER)
        return SLURM_ERROR;
    bitmap_from_bits(test->call.nodes, decision->nodes, state.cluster->node_count);
    return SLURM_SUCCESS;
}

/* Reservations are tried out with a job that has no id, and burst buffers with no nodes. */
static bool is_a_real_job(const struct job_test_call *call)
{
    const job_record_t *const job = call->job;

    return job->job_id && job->details && job->part_ptr && job->part_ptr->node_bitmap &&
           call->min_nodes > 0 && call->min_nodes <= call->max_nodes;
}

int place_job(struct job_test_call call)
{
    struct job_test *const test = &state.test;

    /* Slurm takes --nodes=0-N from anyone. Such a job gets nodes, so every rule must see it. */
    if (!call.min_nodes && call.max_nodes && call.job->details && call.job->details->max_nodes) {
        call.min_nodes = 1;
        call.wanted_nodes = MAX(call.wanted_nodes, 1);
    }
    /* TEST_ONLY asks whether a job can ever run. No rule of ours says never. */
    if (!policy_in_force() || call.mode == SELECT_MODE_TEST_ONLY || !is_a_real_job(&call))
        return make_job_test_call(state.cons_tres.job_test, &call, NULL);

    state_enter();
    sync_model_for_decision(&call);
    if (state.audits)
        audit_model(call.job);
    job_test_open(test, state.sched, &call);
    state.sched->backend = backend_for(test);
    advise_on_preemption(test);

    const int result = answer(test);
    const bool is_granted = result == SLURM_SUCCESS && call.mode == SELECT_MODE_RUN_NOW;
    const bool awaits_removals = is_granted && call.preemptees && *call.preemptees;

    if (awaits_removals)
        removals_expect(call.job, &state.sched->decision.victims);
    if (!is_granted || awaits_removals)
        job_test_close(test);
    return state_leave(result);
}

int begin_job(job_record_t *job)
{
    struct job_test *const test = &state.test;
    /* By its address, because an array task gets its id only between the answer and the start. */
    const bool is_granted = test->job == job && job->job_resrcs;
    const int result =
        !is_granted || suspend_victims(test) ? state.cons_tres.job_begin(job) : SLURM_ERROR;

    if (result != SLURM_SUCCESS || !is_granted) {
        job_test_close(test);
        return result;
    }
    /* Whatever was noted belongs to its wait, or to an earlier run. */
    waits_drop(job);
    history_end_hold(job);
    set_note(job, SNUG_NOTE_STATUS, NULL);
    set_note(job, SNUG_NOTE_STATE, NULL);
    announce_layout(job, test->sched->decision.layout_reason);
    announce_advice(job, &test->sched->decision);
    costs_log_start(test);

    const uint32_t asked_cpus = job->total_cpus;

    fill_nodes(test);
    note_start(test, asked_cpus);
    return result;
}

int add_started_job(job_record_t *job)
{
    const bool has_begun = state.test.job == job;

    /* Otherwise cons_tres logs an error for the memory that is lent. */
    if (has_begun)
        lend_memory(state.sched, true);

    const int result = add_job_to_cons_tres(job);

    if (has_begun)
        lend_memory(state.sched, false);
    sync_job_gets_nodes(job);
    return result;
}
