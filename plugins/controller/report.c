/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/controller/report.h"

#include <stdlib.h>
#include <string.h>

void log_decision(const job_record_t *job, const char *words)
{
    if (job)
        info("snug: JobId=%u %s", job->job_id, words);
    else
        info("snug: %s", words);
}

void log_internal_error(const job_record_t *job, const char *cause)
{
    error("snug: internal error: JobId=%u: %s", job ? job->job_id : 0, cause);
}

void set_note(job_record_t *job, const char *tag, const char *words)
{
    if (!words && !job->system_comment)
        return;

    char *const comment = snug_note_write(job->system_comment, tag, words);

    if (!comment) {
        log_internal_error(job, "out of memory for a note");
        return;
    }
    xfree(job->system_comment);
    job->system_comment = *comment ? xstrdup(comment) : NULL;
    free(comment);
    last_job_update = time(NULL);
}

static bool read_awaited_rule(const job_record_t *job, char *rule, size_t size)
{
    char words[SNUG_DECISION_SIZE];

    return job->system_comment &&
           snug_note_read(job->system_comment, SNUG_NOTE_STATUS, words, sizeof(words)) &&
           strncmp(words, "action=wait ", strlen("action=wait ")) == 0 &&
           snug_words_value(words, "rule", rule, size);
}

void report_wait(job_record_t *job, const char *rule, const char *reason)
{
    char words[SNUG_DECISION_SIZE];

    if (read_awaited_rule(job, words, sizeof(words)) && strcmp(words, rule) == 0)
        return;

    struct snug_text text = snug_text_over(words, sizeof(words));

    snug_say_action(&text, "wait", SNUG_MODE_ENFORCE);
    snug_text_add(&text, " rule=%s", rule);
    snug_say_reason(&text, "%s", reason);
    log_decision(job, words);
    set_note(job, SNUG_NOTE_STATUS, words);
}

bool has_reported_wait(const job_record_t *job)
{
    char rule[32];

    return read_awaited_rule(job, rule, sizeof(rule));
}

void forget_wait(job_record_t *job)
{
    if (has_reported_wait(job))
        set_note(job, SNUG_NOTE_STATUS, NULL);
}
