/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/costs.h"

#include "plugins/controller/report.h"
#include "plugins/select/state.h"

static void add_idle_time(time_t now)
{
    if (now > state.idle.counted_at)
        state.idle.core_seconds += state.idle.cores * (uint64_t)(now - state.idle.counted_at);
    state.idle.counted_at = now;
}

void costs_count_idle_cores(time_t now)
{
    add_idle_time(now);
    state.idle.cores = snug_idle_cores_kept(state.cluster);
}

void costs_log_suspension(const job_record_t *job, const char *reason)
{
    const time_t now = time(NULL);
    char words[SNUG_DECISION_SIZE];
    struct snug_text text = snug_text_over(words, sizeof(words));

    add_idle_time(now);
    snug_say_action(&text, "cost", SNUG_MODE_ENFORCE);
    snug_text_add(&text, " cpus=%u after=%llds idle=%" PRIu64 "s account=%s", job->total_cpus,
                  (long long)MAX(now - job->suspend_time, 0), state.idle.core_seconds,
                  snug_quote(job->account ? job->account : "").text);
    snug_say_reason(&text, "%s", reason);
    state.idle.core_seconds = 0;
    log_decision(job, words);
}

void costs_log_start(const struct job_test *test)
{
    const struct snug_query *const query = &test->query;
    const enum snug_mode mode = query->job.settings.mode;
    char words[SNUG_DECISION_SIZE];
    struct snug_text text = snug_text_over(words, sizeof(words));

    if (!test->job->qos_ptr || mode == SNUG_MODE_OFF ||
        !(mode == SNUG_MODE_ADVISE ? query->job.preemptor.qos != NULL
                                   : query->cluster->snug_preempts))
        return;
    snug_say_action(&text, "start", mode);
    snug_text_add(&text, " qos=%s waited=%llds", snug_quote(test->job->qos_ptr->name).text,
                  (long long)MAX(query->question.now - query->job.eligible_since, 0));
    snug_say_reason(&text, "%s", test->decision.victims.count ? "by preemption" : "there is room");
    log_decision(test->job, words);
}
