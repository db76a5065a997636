/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/announce.h"

#include "plugins/controller/report.h"
#include "plugins/select/capping.h"
#include "plugins/select/survey.h"
#include "plugins/select/waiting.h"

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

    if (!reason) {
        /* A requeued job may have one from its last run. */
        set_note(job, SNUG_NOTE_LAYOUT, NULL);
        return;
    }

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

struct advice advise(struct attempt *attempt)
{
    struct advice advice;
    struct snug_text words = snug_text_over(advice.words, sizeof(advice.words));
    struct snug_text reason = snug_text_over(advice.reason, sizeof(advice.reason));
    const struct spread spread = spread_impose(attempt);
    const char *const rule = rule_that_holds_back(attempt, &spread, &reason);
    bitstr_t *open = open_nodes(attempt, NULL);
    struct snug_layout layout = {0};

    if (rule) {
        snug_say_action(&words, "wait", SNUG_MODE_ADVISE);
        snug_text_add(&words, " rule=%s", rule);
    } else if (!attempt->left_alone && !attempt->cluster->has_foreign_topology &&
               plan_layout(attempt, open, SURVEY_NOW, &layout)) {
        snug_say_action(&words, "layout", SNUG_MODE_ADVISE);
        snug_say_layout(&words, &layout);
        snug_text_add(&reason, "%s", layout.reason);
    }
    snug_layout_release(&layout);
    FREE_NULL_BITMAP(open);
    spread_lift(attempt);
    return advice;
}

void announce_advice(const job_record_t *job, const struct advice *advice)
{
    char words[3 * SNUG_DECISION_SIZE];
    struct snug_text text = snug_text_over(words, sizeof(words));

    if (!advice->words[0])
        return;

    struct snug_layout actual = layout_granted(job->job_resrcs);

    snug_text_add(&text, "%s actual=", advice->words);
    snug_say_split(&text, &actual);
    snug_say_reason(&text, "%s", advice->reason);
    xfree(actual.shares);
    log_decision(job, words);
}
