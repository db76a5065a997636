/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/controller/report.h"

#include <stdlib.h>

#include "common/array.h"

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

void snug_out_of_memory(void)
{
    fatal("snug: out of memory");
}

void report_decision(job_record_t *job, const char *words)
{
    log_decision(job, words);
    set_note(job, SNUG_NOTE_STATUS, words);
}
