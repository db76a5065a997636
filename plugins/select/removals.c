/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/removals.h"

#include "plugins/controller/preemption.h"
#include "plugins/controller/report.h"
#include "plugins/select/state.h"

struct removal {
    uint32_t job_id;
    char *words;
};

/* Returns its words, for xfree(), or NULL if no such removal is expected. */
static char *take(uint32_t job_id)
{
    struct removal *const removals = state.removals.items;

    for (size_t i = 0; i < state.removals.count; i++) {
        char *const words = removals[i].words;

        if (removals[i].job_id == job_id) {
            removals[i] = removals[--state.removals.count];
            return words;
        }
    }
    return NULL;
}

static char *describe(const job_record_t *preemptor, job_record_t *victim, bool allows_requeue)
{
    const bool requeues = slurm_job_preempt_mode(victim) == PREEMPT_MODE_REQUEUE && allows_requeue;
    char words[SNUG_DECISION_SIZE];
    struct snug_text text = snug_text_over(words, sizeof(words));

    snug_say_action(&text, requeues ? "requeue" : "cancel", SNUG_MODE_ENFORCE);
    snug_text_add(&text, " for=%u", preemptor->job_id);
    if (!snug_preempts())
        snug_say_reason(&text, "preempted to make room under JobsPerNode");
    else if (!outranks(preemptor, victim))
        snug_say_reason(&text, "it ran on borrowed time in a reservation");
    else
        snug_say_reason(&text, "QOS %s preempts %s, %s", preemptor->qos_ptr->name,
                        victim->qos_ptr->name,
                        own_preempt_mode(victim) ? "which has its own PreemptMode"
                                                 : "and suspension cannot make room");
    return xstrdup(words);
}

void removals_expect(const job_record_t *preemptor, const struct snug_victims *victims)
{
    for (size_t i = 0; i < victims->count; i++) {
        const struct snug_job *const job = victims->items[i].job;

        /* One in its grace time is already going for someone. */
        if (!victims->items[i].is_removed || job->facts.is_being_preempted)
            continue;

        char *earlier = take(job->id);
        char *const words = describe(preemptor, find_job_record(job->id), snug_allows_requeue(job));

        xfree(earlier);
        SNUG_APPEND(state.removals, (struct removal){job->id, words});
    }
}

void removals_note_end(job_record_t *job)
{
    char *words = take(job->job_id);

    if (words && job->preempt_time)
        report_decision(job, words);
    xfree(words);
}

void removals_free(void)
{
    for (size_t i = 0; i < state.removals.count; i++)
        xfree(state.removals.items[i].words);
    free(state.removals.items);
}
