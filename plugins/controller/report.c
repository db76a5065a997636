/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/controller/report.h"

#include <stdlib.h>

static void add_unless_present(struct snug_text *text, const char *words, const char *key,
                               const char *value)
{
    char ignored[1];

    if (value && !snug_words_value(words, key, ignored, sizeof(ignored)))
        snug_text_add(text, " %s=%s", key, snug_quote(value).text);
}

void log_decision(const job_record_t *job, const char *words)
{
    char suffix[2 * sizeof(struct snug_quoted) + 32];
    struct snug_text text = snug_text_over(suffix, sizeof(suffix));

    if (!job) {
        info("snug: %s", words);
        return;
    }
    add_unless_present(&text, words, "partition", job->part_ptr ? job->part_ptr->name : NULL);
    add_unless_present(&text, words, "qos", job->qos_ptr ? job->qos_ptr->name : NULL);
    info("snug: JobId=%u %s%s uid=%u", job->job_id, words, suffix, job->user_id);
}

void log_internal_error(const job_record_t *job, const char *cause)
{
    error("snug: internal error: JobId=%u: %s", job ? job->job_id : 0, cause);
}

static void write_note(const job_record_t *job, char **field, const char *tag, const char *words)
{
    if (!words && !*field)
        return;

    char *const comment = snug_note_write(*field, tag, words);

    if (!comment) {
        log_internal_error(job, "out of memory for a note");
        return;
    }
    xfree(*field);
    *field = *comment ? xstrdup(comment) : NULL;
    free(comment);
    last_job_update = time(NULL);
}

void set_note(job_record_t *job, const char *tag, const char *words)
{
    write_note(job, &job->system_comment, tag, words);
}

void remove_admin_note(job_record_t *job, const char *tag)
{
    write_note(job, &job->admin_comment, tag, NULL);
}

void report_decision(job_record_t *job, const char *words)
{
    log_decision(job, words);
    set_note(job, SNUG_NOTE_STATUS, words);
}
