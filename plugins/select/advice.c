/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/advice.h"

#include "common/minmax.h"
#include "plugins/controller/report.h"
#include "plugins/select/suspend.h"
#include "plugins/select/waits.h"

static void log_victim(const struct job_test *test, const struct snug_victim *victim,
                       uint64_t collateral)
{
    const job_record_t *const job = find_job_record(victim->job->id);
    char words[SNUG_DECISION_SIZE];
    struct snug_text text = snug_text_over(words, sizeof(words));

    snug_say_action(&text, victim->is_removed ? "requeue" : "suspend", SNUG_MODE_ADVISE);
    snug_text_add(&text, " for=%u", test->job->job_id);
    if (!victim->is_removed)
        say_fullest_budget(&text, test->sched, victim->job);
    snug_text_add(&text, " cores=%" PRIu64 " collateral=%" PRIu64 " limit=%us",
                  snug_cores_stopped(victim), collateral, test->sched->job.time_limit);
    snug_say_reason(&text, "QOS %s preempts %s", test->job->qos_ptr->name,
                    job->qos_ptr ? job->qos_ptr->name : "its QOS");
    log_decision(job, words);
}

void advise_on_preemption(struct job_test *test)
{
    struct snug_sched *const sched = test->sched;

    if (sched->job.settings.mode != SNUG_MODE_ADVISE || !sched->job.preemptor_qos ||
        !is_from_a_scheduler(test) || !waits_advice_is_due(test))
        return;

    const struct snug_decision *const advice = snug_advise_preemption(sched);
    const struct snug_victims *const victims = &advice->victims;
    uint64_t to_take = victims->count ? snug_cores_taken(sched) : 0;

    for (size_t i = 0; i < victims->count; i++) {
        const uint64_t stopped = snug_cores_stopped(&victims->items[i]);

        log_victim(test, &victims->items[i], snug_left(stopped, to_take));
        to_take = snug_left(to_take, stopped);
    }
    waits_note_advice(test->job, victims->count > 0, &advice->advised_wait);
}
