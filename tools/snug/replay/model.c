/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The model's clock: it goes from event to event, and calls the scheduler at each. */
#include "tools/snug/replay/model.h"

#include "common/array.h"
#include "tools/snug/command.h"
#include "tools/snug/replay/meter.h"

enum { JOBS_BETWEEN_REPORTS = 4096 };

static void open_model(struct model *model)
{
    const struct scenario *const scenario = model->scenario;

    model->node_count = (uint32_t)scenario->cluster->node_count;
    model->has_caps = model->policy == POLICY_SNUG && snug_conf_has_caps(scenario->conf);
    model->preempts = model->policy == POLICY_SNUG && scenario->preempts;
    model->now = scenario->jobs[0].record->submit;
    model->wake = NEVER;
    model->free_cores = snug_allocate(padded(model->node_count), sizeof(*model->free_cores));
    model->free_memory = snug_allocate(padded(model->node_count), sizeof(*model->free_memory));
    model->reserved_in = snug_allocate(padded(model->node_count), sizeof(*model->reserved_in));
    model->room = snug_allocate(padded(model->node_count), sizeof(*model->room));
    if (model->has_caps || model->preempts)
        model->residents = snug_allocate(model->node_count, sizeof(struct stay *));
    for (uint32_t node = 0; node < model->node_count; node++) {
        model->free_cores[node] = (uint16_t)scenario->cluster->nodes[node].cpus;
        model->free_memory[node] = scenario->cluster->nodes[node].memory;
    }
    model->all_free_cores = scenario->all_cores;
    model->queues = snug_allocate(scenario->rank_count, sizeof(struct job *));
    model->queue_tails = snug_allocate(scenario->rank_count, sizeof(struct job *));
    place_open(model);
    reserve_open(model);
    schedule_open(model);
}

static void close_model(struct model *model)
{
    schedule_close(model);
    reserve_close(model);
    place_close(model);
    free(model->free_cores);
    free(model->free_memory);
    free(model->reserved_in);
    free(model->room);
    free(model->residents);
    free(model->queues);
    free(model->queue_tails);
    free(model->ends.entries);
    free(model->expected_ends.entries);
}

/* A job that is requeued keeps its age. Jobs lie in one array in the order of submission. */
void enqueue(struct model *model, struct job *job)
{
    const uint32_t rank = rank_of(model, job);
    struct job *const tail = model->queue_tails[rank];
    struct job **link = tail && tail < job ? &tail->next : &model->queues[rank];

    while (*link && *link < job)
        link = &(*link)->next;
    job->next = *link;
    *link = job;
    if (!job->next)
        model->queue_tails[rank] = job;
}

/* Figures from books that do not add up would be worse than none. What is overdrawn wraps round. */
static void check_books(const struct model *model, const struct job *job)
{
    for (uint32_t i = 0; i < job->stay_count; i++) {
        const uint32_t node = job->stays[i].node;
        const struct site_node *const whole = &model->scenario->cluster->nodes[node];

        if (model->free_cores[node] > whole->cpus || model->free_memory[node] > whole->memory)
            exit(command_failed("internal error: node %s is overdrawn", whole->name));
    }
}

void run_job(struct model *model, struct job *job)
{
    set_state(model, job, JOB_RUNS);
    check_books(model, job);
    job->since = model->now;
    job->end = model->now + job->run_left;
    job->expected_end = job->end + (job->is->record->limit - job->is->record->run);
    agenda_add(&model->ends, job->end, job);
    agenda_add(&model->expected_ends, job->expected_end, job);
}

void start_job(struct model *model, struct job *job)
{
    job->stay_count = model->placement_count;
    job->stays = snug_allocate(job->stay_count, sizeof(*job->stays));
    for (uint32_t i = 0; i < job->stay_count; i++) {
        struct stay *const stay = &job->stays[i];

        *stay = model->placement[i];
        stay->job = job;
        if (model->residents) {
            stay->next = model->residents[stay->node];
            model->residents[stay->node] = stay;
        }
    }
    job->started = model->now;
    job->run_left = job->is->record->run;
    run_job(model, job);
}

void remove_job(struct model *model, struct job *job)
{
    agenda_remove(&model->ends, job->end, job);
    agenda_remove(&model->expected_ends, job->expected_end, job);
    set_state(model, job, JOB_AWAY);
    for (uint32_t i = 0; model->residents && i < job->stay_count; i++) {
        struct stay **link = &model->residents[job->stays[i].node];

        while (*link != &job->stays[i])
            link = &(*link)->next;
        *link = job->stays[i].next;
    }
    free(job->stays);
    job->stays = NULL;
    job->stay_count = 0;
}

static int64_t earlier(int64_t first, int64_t second)
{
    return first < second ? first : second;
}

static int64_t next_end(const struct model *model)
{
    return model->ends.count ? model->ends.entries[model->ends.count - 1].time : NEVER;
}

/* Backfill runs on a timer, and only if something has changed since it last ran. */
static int64_t next_backfill(const struct model *model, int64_t from)
{
    const int64_t interval = model->scenario->backfill_interval;
    const int64_t first = model->scenario->jobs[0].record->submit;

    return first + (from - first + interval - 1) / interval * interval;
}

void simulate(const struct scenario *scenario, enum policy policy,
              void (*progress)(enum policy policy, double share), struct result *result)
{
    struct job *const jobs = snug_allocate(scenario->job_count, sizeof(*jobs));
    struct meter meter = meter_open(scenario, result);
    struct model model = {.scenario = scenario, .policy = policy, .meter = &meter};
    int64_t backfill = NEVER;
    size_t submitted = 0;

    result->policy = policy;
    open_model(&model);
    while (meter.wait.count < scenario->job_count) {
        const int64_t submission =
            submitted < scenario->job_count ? scenario->jobs[submitted].record->submit : NEVER;
        const int64_t change = earlier(earlier(submission, next_end(&model)), model.wake);

        if (earlier(change, backfill) == NEVER)
            exit(command_failed("internal error: a job can never start"));
        meter_interval(&model, earlier(change, backfill) - model.now);
        model.now = earlier(change, backfill);
        if (model.wake == model.now)
            model.wake = NEVER;
        while (next_end(&model) == model.now) {
            struct job *const job = model.ends.entries[model.ends.count - 1].job;

            meter_job(&model, job);
            remove_job(&model, job);
            if (meter.wait.count % JOBS_BETWEEN_REPORTS == 0)
                progress(policy, (double)meter.wait.count / (double)scenario->job_count);
        }
        for (; submitted < scenario->job_count &&
               scenario->jobs[submitted].record->submit == model.now;
             submitted++) {
            jobs[submitted].is = &scenario->jobs[submitted];
            enqueue(&model, &jobs[submitted]);
        }
        resume_jobs(&model);
        if (change == model.now) {
            schedule(&model, false);
            backfill = next_backfill(&model, model.now);
        }
        if (backfill == model.now)
            backfill = schedule(&model, true) ? next_backfill(&model, model.now + 1) : NEVER;
    }
    progress(policy, 1);
    meter_close(&model);
    close_model(&model);
    free(jobs);
}
