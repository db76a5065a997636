/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/advice.h"

#include "common/minmax.h"
#include "common/rules/collateral.h"
#include "plugins/controller/report.h"
#include "plugins/select/suspend.h"
#include "plugins/select/waits.h"

static void log_victim(const struct job_test *test, const struct snug_decision *advice,
                       const struct snug_victim *victim, uint64_t collateral)
{
    const job_record_t *const job = find_job_record(victim->job->id);
    char words[SNUG_DECISION_SIZE];
    struct snug_text text = snug_text_over(words, sizeof(words));

    snug_say_action(&text, victim->is_removed ? "requeue" : "suspend", SNUG_MODE_ADVISE);
    snug_text_add(&text, " for=%u", test->job->job_id);
    if (!victim->is_removed)
        say_fullest_budget(&text, advice, victim->job);
    snug_text_add(&text, " cores=%" PRIu64 " collateral=%" PRIu64 " limit=%us",
                  snug_cores_stopped(victim), collateral, test->query.job.time_limit);
    snug_say_reason(&text, "QOS %s preempts %s", test->job->qos_ptr->name,
                    job->qos_ptr ? job->qos_ptr->name : "its QOS");
    log_decision(job, words);
    if (!victim->lends_gpu)
        return;
    text = snug_text_over(words, sizeof(words));
    snug_say_action(&text, "lend", SNUG_MODE_ADVISE);
    snug_text_add(&text, " for=%u node=%s gpu=%d", test->job->job_id, job->nodes,
                  __builtin_ctzll(victim->job->allocs->gpu_map));
    snug_say_reason(&text, "its preemptor needs that GPU");
    log_decision(job, words);
}

void advise_on_preemption(struct job_test *test)
{
    if (!snug_is_advice(&test->query) || !test->query.job.preemptor.qos ||
        !is_from_a_scheduler(test) || !waits_advice_is_due(test))
        return;

    const struct snug_decision advice = snug_advise_preemption(&test->query);
    const struct snug_victims *const victims = &advice.victims;
    uint64_t to_take = victims->count ? snug_cores_taken(advice.query) : 0;

    for (size_t i = 0; i < victims->count; i++) {
        const uint64_t stopped = snug_cores_stopped(&victims->items[i]);

        log_victim(test, &advice, &victims->items[i], snug_left(stopped, to_take));
        to_take = snug_left(to_take, stopped);
    }
    waits_note_advice(test->job, victims->count > 0, &advice.advised_wait);
}
