/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/place.h"

#include "plugins/controller/policy.h"
#include "plugins/controller/preemption.h"
#include "plugins/controller/report.h"
#include "plugins/select/announce.h"
#include "plugins/select/audit.h"
#include "plugins/select/capping.h"
#include "plugins/select/estimate.h"
#include "plugins/select/fill.h"
#include "plugins/select/fit.h"
#include "plugins/select/preempt/as_if.h"
#include "plugins/select/preempt/displace.h"
#include "plugins/select/preempt/protect.h"
#include "plugins/select/preempt/removals.h"
#include "plugins/select/preempt/suspend.h"
#include "plugins/select/stock.h"
#include "plugins/select/waiting.h"

/*
 * The latest answer that a start may follow. It is known by the job's address, because an array
 * task gets its id only in between. Its call's pointers are no longer valid.
 */
static struct attempt granted;
static struct prospects victims;
static struct advice advice;

void place_forget(void)
{
    attempt_close(&granted);
    granted = (struct attempt){0};
    prospects_clear(&victims);
}

/* Tries the nodes that are open, and under Slurm's own preemption lets cons_tres name victims. */
static bool fits_as_things_are(struct attempt *attempt, bool *may_displace)
{
    bitstr_t *open = open_nodes(attempt, NULL);

    *may_displace = snug_preempts() || !bit_equal(open, attempt->offered);

    /* For an estimate, cons_tres's search comes later, together with that for a later start. */
    const bool searches = attempt->call.mode == SELECT_MODE_RUN_NOW ||
                          (snug_preempts() && attempt->call.candidates && attempt->left_alone);
    const bool fits =
        fit_planned(attempt, open) ||
        (searches && fit_searched(attempt, open, *may_displace ? NULL : attempt->call.candidates) ==
                         SLURM_SUCCESS);

    FREE_NULL_BITMAP(open);
    return fits;
}

/* From the mildest way to the harshest: idle cores, those of suspended jobs, then new victims. */
static bool starts_now(struct attempt *attempt)
{
    const bool some_may_yield = protect_suspended(attempt, PROTECT_ALL);
    bool may_displace;

    if (fits_as_things_are(attempt, &may_displace))
        return true;
    for (enum protection level = PROTECT_CORES; some_may_yield && level <= PROTECT_FROM_LOWER;
         level++) {
        protect_suspended(attempt, level);
        if (fits_without(attempt, &victims))
            return true;
    }
    /* In an estimate, cons_tres takes the victims of Slurm's own plugins for gone. */
    return may_displace && (attempt->call.mode == SELECT_MODE_RUN_NOW || snug_preempts()) &&
           displace(attempt, &victims);
}

static int answer(struct attempt *attempt)
{
    const struct spread spread = spread_impose(attempt);

    if (starts_now(attempt))
        return SLURM_SUCCESS;

    const bool is_estimate = attempt->call.mode == SELECT_MODE_WILL_RUN;
    const int result = is_estimate ? estimate_start(attempt, &spread) : attempt->refusal;

    if (!is_estimate)
        free_job_resources(&attempt->job->job_resrcs);
    if (attempt->settings.mode == SNUG_MODE_ENFORCE &&
        (result != SLURM_SUCCESS || attempt->job->start_time > time(NULL)))
        explain_wait(attempt, &spread);
    return result;
}

/* Reservations are tried out with a job that has no id, and burst buffers with no nodes. */
static bool is_a_real_job(const struct job_test_call *call)
{
    const job_record_t *const job = call->job;

    return job->job_id && job->details && job->part_ptr && job->part_ptr->node_bitmap &&
           call->min_nodes > 0 && call->min_nodes <= call->max_nodes;
}

/* Slurm takes --nodes=0-N from anyone. Such a job does get nodes, so every rule must see it. */
static struct job_test_call with_at_least_one_node(struct job_test_call call)
{
    if (call.min_nodes == 0 && call.max_nodes > 0 && call.job->details &&
        call.job->details->max_nodes > 0) {
        call.min_nodes = 1;
        call.wanted_nodes = MAX(call.wanted_nodes, 1);
    }
    return call;
}

int place_job(const struct job_test_call *asked)
{
    const struct job_test_call corrected = with_at_least_one_node(*asked);
    const struct job_test_call *const call = &corrected;

    /* TEST_ONLY asks whether a job can ever run. No rule of ours says never. */
    if (!policy_in_force() || call->mode == SELECT_MODE_TEST_ONLY || !is_a_real_job(call))
        return make_job_test_call(stock.job_test, call, NULL);

    struct attempt attempt;

    place_forget();
    attempt_open(&attempt, call);
    audit_if_asked(&attempt);

    const bool is_advised =
        attempt.settings.mode == SNUG_MODE_ADVISE && call->mode == SELECT_MODE_RUN_NOW;

    advice = is_advised ? advise(&attempt) : (struct advice){0};
    /* Such a job is laid out by Slurm and has no cap, but it must respect those of enforced jobs.
     */
    if (attempt.settings.mode != SNUG_MODE_ENFORCE) {
        attempt.settings.mode = SNUG_MODE_OFF;
        attempt.left_alone = "snug is not enforced";
    }

    const int result = answer(&attempt);

    granted = attempt;
    if (result != SLURM_SUCCESS || call->mode != SELECT_MODE_RUN_NOW) {
        place_forget();
    } else if (call->preemptees && *call->preemptees) {
        removals_expect(call->job, &victims);
        place_forget();
    }
    return result;
}

int begin_job(job_record_t *job)
{
    const bool is_granted = granted.job == job && job->job_resrcs;
    const int result =
        !is_granted || suspend_victims(job, &victims) ? stock.job_begin(job) : SLURM_ERROR;

    if (result != SLURM_SUCCESS || !is_granted) {
        place_forget();
        return result;
    }
    /* Whatever was noted belongs to its wait, or to an earlier run. */
    set_note(job, SNUG_NOTE_STATUS, NULL);
    set_note(job, SNUG_NOTE_STATE, NULL);
    announce_layout(job, granted.reason);
    announce_advice(job, &advice);
    fill_nodes(&granted);
    for (uint32_t i = 0; i < victims.count; i++)
        job_set_add(&granted.yielding, victims.items[i].job);
    return result;
}

int book_started_job(job_record_t *job)
{
    const bool has_begun = granted.job == job && granted.may_preempt_on;

    /* Otherwise cons_tres logs an error for the memory that is lent. */
    if (has_begun)
        lend_memory(&granted, true);

    const int result = book_job(stock.nodeinfo_set, job);

    if (has_begun)
        lend_memory(&granted, false);
    place_forget();
    return result;
}
