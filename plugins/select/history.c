/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/history.h"

#include "plugins/controller/report.h"
#include "plugins/select/state.h"

/* By name, because a reconfiguration may replace the partition's record. */
struct shortage {
    char *partition;
    time_t at;
};

static struct shortage *shortage_in(const part_record_t *partition)
{
    for (size_t i = 0; i < state.shortages.count; i++) {
        if (strcmp(state.shortages.items[i].partition, partition->name) == 0)
            return &state.shortages.items[i];
    }
    SNUG_APPEND(state.shortages, (struct shortage){snug_duplicate(partition->name), SNUG_NEVER});
    return &state.shortages.items[state.shortages.count - 1];
}

time_t nodes_ran_short_at(const part_record_t *partition)
{
    return shortage_in(partition)->at;
}

time_t held_since(const job_record_t *job)
{
    char words[SNUG_LONGEST_NOTE + 1];
    uint32_t since = 0;

    if (snug_note_read(job->system_comment, SNUG_NOTE_HELD, words, sizeof(words)))
        snug_words_number(words, "since", &since);
    return since ? since : SNUG_NEVER;
}

void history_record(const struct job_test *test)
{
    const struct snug_sched *const sched = test->sched;

    if (sched->decision.ran_short_of_nodes)
        shortage_in(test->job->part_ptr)->at = sched->question.now;
    if (sched->decision.is_held_by_patience && sched->job.held_since == SNUG_NEVER &&
        is_from_a_scheduler(test)) {
        char words[32];

        snprintf(words, sizeof(words), "v=1 since=%lld", (long long)sched->question.now);
        set_note(test->job, SNUG_NOTE_HELD, words);
        schedule_job_save();
    }
}

void history_end_hold(job_record_t *job)
{
    /* The array's waiting tasks have a copy of the note, and the next one gets its own wait. */
    job_record_t *const rest = held_since(job) != SNUG_NEVER && job->array_job_id
                                   ? find_job_record(job->array_job_id)
                                   : NULL;

    set_note(job, SNUG_NOTE_HELD, NULL);
    if (rest)
        set_note(rest, SNUG_NOTE_HELD, NULL);
}

void history_free(void)
{
    for (size_t i = 0; i < state.shortages.count; i++)
        free(state.shortages.items[i].partition);
    free(state.shortages.items);
}
