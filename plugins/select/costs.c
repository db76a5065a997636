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
    const struct snug_sched *const sched = test->sched;
    const enum snug_mode mode = test->mode;
    char words[SNUG_DECISION_SIZE];
    struct snug_text text = snug_text_over(words, sizeof(words));

    if (!test->job->qos_ptr || mode == SNUG_MODE_OFF ||
        !(mode == SNUG_MODE_ADVISE ? sched->job.preemptor_qos != NULL
                                   : sched->cluster->snug_preempts))
        return;
    snug_say_action(&text, "start", mode);
    snug_text_add(&text, " qos=%s waited=%llds", snug_quote(test->job->qos_ptr->name).text,
                  (long long)MAX(sched->question.now - sched->job.eligible_since, 0));
    snug_say_reason(&text, "%s", sched->decision.victims.count ? "by preemption" : "there is room");
    log_decision(test->job, words);
}

void warn_of_drained_nodes(void)
{
    const struct snug_jobs *const suspended = &state.cluster->jobs[SNUG_JOB_SUSPENDED];

    for (size_t i = 0; i < suspended->count; i++) {
        struct snug_job *const job = suspended->items[i];

        for (uint32_t j = 0; job->preemptor && j < job->alloc_count; j++) {
            struct snug_alloc *const alloc = &job->allocs[j];
            const node_record_t *const node = node_record_table_ptr[alloc->node];
            const bool seems_drained = node && IS_NODE_DRAIN(node) && !node->run_job_cnt;

            if (seems_drained && !alloc->seems_drained)
                error("snug: node %s reads as drained, but job %u is suspended on it and will "
                      "resume there. Do not take it down yet",
                      node->name, job->id);
            alloc->seems_drained = seems_drained;
        }
    }
}
