/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/replay/simulate.h"

#include "tools/snug/command.h"
#include "tools/snug/replay/loans.h"
#include "tools/snug/replay/meter.h"
#include "tools/snug/replay/schedule.h"

enum { JOBS_BETWEEN_REPORTS = 4096 };

static int64_t earlier(int64_t first, int64_t second)
{
    return first < second ? first : second;
}

static int64_t next_end(const struct model *model)
{
    return model->running.count ? model->running.items[model->running.count - 1]->end : SNUG_NEVER;
}

static int64_t submission_of(const struct scenario *scenario, size_t job)
{
    return job < scenario->job_count ? scenario->jobs[job].record->submit : SNUG_NEVER;
}

/* Backfill runs on a timer, and only if something has changed since it last ran. */
static int64_t next_backfill(const struct scenario *scenario, int64_t from)
{
    const int64_t interval = scenario->backfill_interval;
    const int64_t first = submission_of(scenario, 0);

    return first + (from - first + interval - 1) / interval * interval;
}

void hide_progress(enum policy policy, double share)
{
    (void)policy;
    (void)share;
}

void simulate(const struct scenario *scenario, enum policy policy, FILE *log,
              void (*progress)(enum policy policy, double share), struct result *result)
{
    struct model model = {.scenario = scenario, .policy = policy, .log = log};
    struct meter meter = meter_open(&model, result);
    int64_t backfill = SNUG_NEVER;
    size_t submitted = 0;

    model_open(&model);

    struct scheduler *const scheduler = scheduler_create(&model);

    while (meter.wait.count < scenario->job_count) {
        const int64_t change =
            earlier(earlier(submission_of(scenario, submitted), next_end(&model)),
                    earlier(model.wake, next_change_of_loans(&model)));
        const int64_t next = earlier(earlier(change, backfill), model.power.next_change);

        if (next == SNUG_NEVER)
            exit(command_failed("internal error: a job can never start"));
        meter_interval(&meter, next - model.now);
        model.now = next;
        if (model.wake == model.now)
            model.wake = SNUG_NEVER;
        while (next_end(&model) == model.now) {
            struct job *const job = model.running.items[model.running.count - 1];

            meter_job(&meter, job);
            remove_job(&model, job, NULL);
            if (meter.wait.count % JOBS_BETWEEN_REPORTS == 0)
                progress(policy, (double)meter.wait.count / (double)scenario->job_count);
        }
        while (submission_of(scenario, submitted) == model.now)
            enqueue(scheduler, &model.jobs[submitted++]);
        advance_loans(&model);
        resume_due_jobs(&model);
        if (finish_power_changes(&model) || change == model.now) {
            schedule(scheduler, false);
            backfill = next_backfill(scenario, model.now);
        }
        if (backfill == model.now)
            backfill =
                schedule(scheduler, true) ? next_backfill(scenario, model.now + 1) : SNUG_NEVER;
        /* A suspension or a requeue may have made room for a job that was suspended before. */
        resume_due_jobs(&model);
        advance_loans(&model);
        power_down_idle_nodes(&model);
    }
    progress(policy, 1);
    meter_close(&meter);
    scheduler_free(scheduler);
    model_close(&model);
}
