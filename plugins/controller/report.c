/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/controller/report.h"

#include <stdlib.h>

#include "common/array.h"

static void say_unless_said(struct snug_text *text, const char *words, const char *key,
                            const char *value)
{
    char ignored[1];

    if (value && !snug_words_value(words, key, ignored, sizeof(ignored)))
        snug_text_add(text, " %s=%s", key, snug_quote(value).text);
}

void log_decision(const job_record_t *job, const char *words)
{
    char whose[2 * sizeof(struct snug_quoted) + 32];
    struct snug_text text = snug_text_over(whose, sizeof(whose));

    if (!job) {
        info("snug: %s", words);
        return;
    }
    say_unless_said(&text, words, "partition", job->part_ptr ? job->part_ptr->name : NULL);
    say_unless_said(&text, words, "qos", job->qos_ptr ? job->qos_ptr->name : NULL);
    info("snug: JobId=%u %s%s uid=%u", job->job_id, words, whose, job->user_id);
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

void snug_out_of_memory(void)
{
    fatal("snug: out of memory");
}

void report_decision(job_record_t *job, const char *words)
{
    log_decision(job, words);
    set_note(job, SNUG_NOTE_STATUS, words);
}
