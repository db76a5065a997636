/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/preempt/suspend.h"

#include "common/minmax.h"
#include "plugins/compat/select_signals.h"
#include "plugins/controller/preemption.h"
#include "plugins/controller/report.h"
#include "plugins/select/clock.h"
#include "plugins/select/preempt/delivery.h"
#include "plugins/select/preempt/holdings.h"
#include "plugins/select/preempt/limits.h"
#include "plugins/select/preempt/paused.h"
#include "plugins/select/preempt/resume.h"
#include "plugins/select/stock.h"

/* Set while snug itself asks Slurm, which calls back for each component of the job. */
static const job_record_t *suspending_for;
static const char *resuming_because;

static void record(job_record_t *job, uint32_t preemptor)
{
    struct snug_suspension_state state = suspension_state(job);
    char words[SNUG_DECISION_SIZE];
    struct snug_text text = snug_text_over(words, sizeof(words));

    state.suspensions += preemptor != 0;
    state.preemptor = preemptor;
    snug_state_say(&text, &state);
    set_note(job, SNUG_NOTE_STATE, words);
    schedule_job_save();
    delivery_watch(job);
    clock_start_ticking();
}

static void report(job_record_t *job, const char *words)
{
    log_decision(job, words);
    set_note(job, SNUG_NOTE_STATUS, words);
}

/* Names the victim's node that has the least of its budget left. */
static void report_suspension(job_record_t *job, const job_record_t *preemptor,
                              const struct suspended_load *loads)
{
    char words[SNUG_DECISION_SIZE];
    struct snug_text text = snug_text_over(words, sizeof(words));
    const node_record_t *fullest = NULL;
    uint64_t least_left = 0;

    for (struct seat seat = {.job = job}; next_seat(&seat);) {
        const uint64_t left =
            snug_left(limits_of(seat.node)->memory_budget, loads[seat.node->index].memory);

        if (!fullest || left < least_left) {
            fullest = seat.node;
            least_left = left;
        }
    }
    snug_say_action(&text, "suspend", SNUG_MODE_ENFORCE);
    snug_text_add(&text, " for=%u", preemptor->job_id);
    if (fullest) {
        const uint64_t budget = limits_of(fullest)->memory_budget;

        snug_text_add(&text, " node=%s held=%" PRIu64 "M", fullest->name,
                      loads[fullest->index].memory);
        if (budget == UINT64_MAX)
            snug_text_add(&text, " budget=unlimited");
        else
            snug_text_add(&text, " budget=%" PRIu64 "M", budget);
    }
    snug_say_reason(&text, "QOS %s preempts %s", preemptor->qos_ptr->name,
                    job->qos_ptr ? job->qos_ptr->name : "its QOS");
    report(job, words);
}

int on_suspend(job_record_t *job, bool indefinitely)
{
    const int result = stock.job_suspend(job, indefinitely || suspending_for);

    if (result != SLURM_SUCCESS)
        return result;
    paused_add(job->job_id, suspending_for ? suspending_for->job_id : 0);
    if (suspending_for)
        record(job, suspending_for->job_id);
    return result;
}

int on_resume(job_record_t *job, bool indefinitely)
{
    if (!is_suspended_by_snug(job))
        return stock.job_resume(job, indefinitely);
    if (!resuming_because && !has_room_to_resume(job))
        return ESLURM_NODES_BUSY;

    const int result = stock.job_resume(job, true);
    char words[SNUG_DECISION_SIZE];
    struct snug_text text = snug_text_over(words, sizeof(words));

    if (result != SLURM_SUCCESS)
        return result;
    record(job, 0);
    snug_say_action(&text, "resume", SNUG_MODE_ENFORCE);
    snug_text_add(&text, " after=%llds", (long long)(time(NULL) - job->suspend_time));
    snug_say_reason(&text, "%s", resuming_because ? resuming_because : "resumed by hand");
    report(job, words);
    return result;
}

void resume_victim(job_record_t *job, const char *reason)
{
    resuming_because = reason;

    const int result = change_job_state(job, RESUME_JOB);

    resuming_because = NULL;
    if (result != SLURM_SUCCESS)
        debug("snug: JobId=%u cannot be resumed yet: %s", job->job_id, slurm_strerror(result));
}

bool suspend_victims(const job_record_t *preemptor, const struct prospects *victims)
{
    uint32_t done = 0;
    int result = SLURM_SUCCESS;

    suspending_for = preemptor;
    while (done < victims->count &&
           (result = change_job_state(victims->items[done].job, SUSPEND_JOB)) == SLURM_SUCCESS)
        done++;
    suspending_for = NULL;

    struct suspended_load *loads = done ? suspended_loads() : NULL;

    for (uint32_t i = 0; i < done; i++) {
        job_record_t **components = components_of(victims->items[i].job);

        for (job_record_t **job = components; *job; job++)
            report_suspension(*job, preemptor, loads);
        xfree(components);
    }
    xfree(loads);
    if (result == SLURM_SUCCESS)
        return true;
    error("snug: JobId=%u cannot be suspended for JobId=%u: %s", victims->items[done].job->job_id,
          preemptor->job_id, slurm_strerror(result));
    while (done-- > 0)
        resume_victim(victims->items[done].job, "the preemptor could not start after all");
    return false;
}

int book_job(int (*function)(job_record_t *job), job_record_t *job)
{
    const uint32_t priority = job->priority;

    if (is_suspended_by_snug(job))
        job->priority = 0;

    const int result = function(job);

    job->priority = priority;
    return result;
}

int book_all_jobs(int (*function)(void))
{
    const struct paused_list list = paused_jobs();
    uint32_t *priorities = xcalloc(list.count + 1, sizeof(*priorities));

    for (uint32_t i = 0; i < list.count; i++) {
        priorities[i] = list.jobs[i].job->priority;
        if (list.jobs[i].preemptor) {
            list.jobs[i].job->priority = 0;
            clock_start_ticking();
        }
    }

    const int result = function();

    for (uint32_t i = 0; i < list.count; i++)
        list.jobs[i].job->priority = priorities[i];
    xfree(priorities);
    return result;
}
