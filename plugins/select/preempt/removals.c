/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/preempt/removals.h"

#include "plugins/controller/preemption.h"
#include "plugins/controller/report.h"

static struct removal {
    struct removal *next;
    uint32_t job_id;
    char *words;
} * removals;

static struct removal **find(uint32_t job_id)
{
    struct removal **link = &removals;

    while (*link && (*link)->job_id != job_id)
        link = &(*link)->next;
    return link;
}

static void drop(struct removal **link)
{
    struct removal *removal = *link;

    *link = removal->next;
    xfree(removal->words);
    xfree(removal);
}

static char *describe(const job_record_t *preemptor, job_record_t *victim)
{
    const bool requeues =
        slurm_job_preempt_mode(victim) == PREEMPT_MODE_REQUEUE && allows_requeue(victim);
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

void removals_expect(const job_record_t *preemptor, const struct prospects *victims)
{
    for (uint32_t i = 0; i < victims->count; i++) {
        job_record_t *const victim = victims->items[i].job;

        /* One in its grace time is already going for someone. */
        if (victims->items[i].is_suspended_in_place || victim->preempt_time)
            continue;

        struct removal **const link = find(victim->job_id);

        if (!*link)
            *link = xmalloc(sizeof(**link));
        (*link)->job_id = victim->job_id;
        xfree((*link)->words);
        (*link)->words = describe(preemptor, victim);
    }
}

void removals_note_end(job_record_t *job)
{
    struct removal **const link = find(job->job_id);

    if (!*link)
        return;
    if (job->preempt_time) {
        log_decision(job, (*link)->words);
        set_note(job, SNUG_NOTE_STATUS, (*link)->words);
    }
    drop(link);
}

void removals_forget(void)
{
    while (removals)
        drop(&removals);
}
