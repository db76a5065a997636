/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/announce.h"

#include "plugins/controller/policy.h"
#include "plugins/controller/report.h"

/* Free its shares with xfree(). */
static struct snug_layout layout_granted(const job_resources_t *resources)
{
    struct snug_layout layout = {.count = resources->nhosts};

    layout.shares = xcalloc(layout.count + 1, sizeof(*layout.shares));
    for (uint32_t i = 0; i < layout.count; i++)
        layout.shares[i].tasks = resources->tasks_per_node ? resources->tasks_per_node[i] : 1;
    snug_layout_sort(&layout);
    return layout;
}

void announce_layout(job_record_t *job, const char *reason)
{
    char words[SNUG_DECISION_SIZE];
    struct snug_text text = snug_text_over(words, sizeof(words));

    struct snug_layout layout = layout_granted(job->job_resrcs);

    snug_say_action(&text, "layout", SNUG_MODE_ENFORCE);

    const size_t after_action = text.length + 1;

    snug_say_layout(&text, &layout);
    snug_say_reason(&text, "%s", reason);
    xfree(layout.shares);
    log_decision(job, words);
    if (!text.truncated)
        set_note(job, SNUG_NOTE_LAYOUT, words + after_action);
}

void announce_advice(const job_record_t *job, const struct snug_decision *decision)
{
    const struct snug_wait *const wait = &decision->advised_wait;
    char words[3 * SNUG_DECISION_SIZE];
    struct snug_text text = snug_text_over(words, sizeof(words));

    if (!wait->rule && !decision->advised_layout.count)
        return;

    struct snug_layout actual = layout_granted(job->job_resrcs);

    snug_say_action(&text, wait->rule ? "wait" : "layout", SNUG_MODE_ADVISE);
    if (wait->rule)
        snug_text_add(&text, " rule=%s", wait->rule);
    else
        snug_say_layout(&text, &decision->advised_layout);
    snug_text_add(&text, " actual=");
    snug_say_split(&text, &actual);
    snug_say_reason(&text, "%s", wait->rule ? wait->reason : decision->advised_layout.reason);
    xfree(actual.shares);
    log_decision(job, words);
}

static const char *option_that_leaves_it(const job_record_t *record,
                                         const struct snug_pending_job *job)
{
    if (job->shape.request.style == SNUG_STYLE_OFF)
        return snug_conf_for_job(policy_in_force(), record->part_ptr->name,
                                 record->qos_ptr ? record->qos_ptr->name : NULL)
                           .layout == SNUG_STYLE_OFF
                   ? NULL
                   : "--snug-layout=off";
    if (job->shape.option)
        return job->shape.option;
    return job->shape.chose[SNUG_CHOSE_NODES] ? "--nodelist" : "--nodes";
}

void note_start(const struct job_test *test, uint32_t asked_cpus)
{
    const struct snug_query *const query = test->decision.query;
    const char *const option =
        query->job.settings.mode == SNUG_MODE_ENFORCE && query->skip_layout_reason
            ? option_that_leaves_it(test->job, &query->job)
            : NULL;
    char words[SNUG_DECISION_SIZE];
    struct snug_text text = snug_text_over(words, sizeof(words));

    if (query->job.settings.mode == SNUG_MODE_ENFORCE && query->job.asked_cap != SNUG_UNLIMITED)
        snug_text_add(&text, " cap=%u", query->job.asked_cap);
    if (test->job->total_cpus > asked_cpus)
        snug_text_add(&text, " asked=%u", asked_cpus);
    if (option) {
        snug_text_add(&text, " left_for=%s", snug_quote(option).text);
        snug_say_reason(&text, "%s", query->skip_layout_reason);
    }
    set_note(test->job, SNUG_NOTE_START, text.length ? words + strlen(" ") : NULL);
}
