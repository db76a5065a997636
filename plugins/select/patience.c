/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/patience.h"

#include "plugins/controller/report.h"

time_t patience_since(const job_record_t *job)
{
    char words[SNUG_LONGEST_NOTE + 1];
    uint32_t since = 0;

    if (snug_note_read(job->system_comment, SNUG_NOTE_HELD, words, sizeof(words)))
        snug_words_number(words, "since", &since);
    return since ? since : SNUG_NEVER;
}

void patience_note_wait(const struct job_test *test)
{
    const struct snug_query *const query = &test->query;

    if (test->decision.waits_for_patience && query->job.patience_since == SNUG_NEVER &&
        is_from_a_scheduler(test)) {
        char words[32];

        snprintf(words, sizeof(words), "v=1 since=%lld", (long long)query->question.now);
        set_note(test->job, SNUG_NOTE_HELD, words);
        schedule_job_save();
    }
}

void patience_end(job_record_t *job)
{
    /* The array's waiting tasks have a copy of the note, and the next one gets its own wait. */
    job_record_t *const rest = patience_since(job) != SNUG_NEVER && job->array_job_id
                                   ? find_job_record(job->array_job_id)
                                   : NULL;

    set_note(job, SNUG_NOTE_HELD, NULL);
    if (rest)
        set_note(rest, SNUG_NOTE_HELD, NULL);
}
