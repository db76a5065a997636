/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/place.h"

#include "plugins/controller/policy.h"
#include "plugins/controller/report.h"
#include "plugins/select/announce.h"
#include "plugins/select/capping.h"
#include "plugins/select/displace.h"
#include "plugins/select/estimate.h"
#include "plugins/select/fill.h"
#include "plugins/select/fit.h"
#include "plugins/select/stock.h"
#include "plugins/select/waiting.h"

/*
 * The latest answer that a start may follow. It is known by the job's address, because an array
 * task gets its id only in between. Its call's pointers are no longer valid.
 */
static struct attempt granted;
static struct advice advice;

void place_forget(void)
{
    attempt_close(&granted);
    granted = (struct attempt){0};
}

static int start_now(struct attempt *attempt)
{
    list_t *const candidates = attempt->call.candidates;
    bitstr_t *open = open_nodes(attempt, NULL);
    const bool caps_intervene = candidates && !bit_equal(open, attempt->offered);
    int result = fit(attempt, open, caps_intervene ? NULL : candidates);

    FREE_NULL_BITMAP(open);
    if (result != SLURM_SUCCESS && caps_intervene)
        result = displace_past_caps(attempt);
    return result;
}

static int answer(struct attempt *attempt)
{
    const struct spread spread = spread_impose(attempt);
    const bool is_estimate = attempt->call.mode == SELECT_MODE_WILL_RUN;
    const int result = is_estimate ? estimate_start(attempt, &spread) : start_now(attempt);

    if (attempt->settings.mode == SNUG_MODE_ENFORCE &&
        (result != SLURM_SUCCESS || (is_estimate && attempt->job->start_time > time(NULL))))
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

int place_job(const struct job_test_call *call)
{
    /* TEST_ONLY asks whether a job can ever run. No rule of ours says never. */
    if (!policy_in_force() || call->mode == SELECT_MODE_TEST_ONLY || !is_a_real_job(call))
        return make_job_test_call(stock.job_test, call, NULL);

    struct attempt attempt;

    place_forget();
    attempt_open(&attempt, call);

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

    if (result == SLURM_SUCCESS && call->mode == SELECT_MODE_RUN_NOW)
        granted = attempt;
    else
        attempt_close(&attempt);
    return result;
}

int begin_job(job_record_t *job)
{
    const int result = stock.job_begin(job);

    if (result == SLURM_SUCCESS && granted.job == job && job->job_resrcs) {
        forget_wait(job);
        announce_layout(job, granted.reason);
        announce_advice(job, &advice);
        fill_nodes(&granted);
    }
    place_forget();
    return result;
}
