/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/replay/schedule.h"

#include "common/minmax.h"
#include "tools/snug/replay/allocate.h"
#include "tools/snug/replay/loans.h"
#include "tools/snug/replay/reservations.h"

/* Slurm's defaults for default_queue_depth and bf_max_job_test. */
enum { MAIN_DEPTH = 100, BACKFILL_DEPTH = 500, MOST_REFUSALS = 32 };

/* Room that was too little. It only shrinks during a pass, so it bounds that of like jobs. */
struct refusal {
    const struct job_kind *kind;
    uint64_t memory_per_cpu;
    uint32_t tasks_per_node;
    uint32_t reservations_met;
    /* Unless 0, it holds only under the node limit of jobs that need so many. */
    uint32_t fewest;
    uint64_t room;
    uint32_t fixed_nodes; /* it holds only for jobs that ask for so many, or with 0 for none */
};

struct scheduler {
    struct model *model;
    struct backend backend;
    struct queue {
        struct job *first;
        struct job *last;
    } * queues; /* by rank, each in the order of submission */
    struct reservations reservations;

    /* Of the present pass. */
    bool backfills;
    uint32_t *blocked_jobs; /* by pool */
    uint32_t blocked_pools;
    struct refusal refusals[MOST_REFUSALS];
    uint32_t refusal_count;
};

struct scheduler *scheduler_create(struct model *model)
{
    const struct scenario *const scenario = model->scenario;
    struct scheduler *const scheduler = snug_allocate(1, sizeof(*scheduler));

    scheduler->model = model;
    backend_open(&scheduler->backend, model);
    scheduler->queues = snug_allocate(scenario->rank_count, sizeof(*scheduler->queues));
    scheduler->blocked_jobs = snug_allocate(scenario->pool_count, sizeof(uint32_t));
    reservations_open(&scheduler->reservations, &scheduler->backend);
    return scheduler;
}

void scheduler_free(struct scheduler *scheduler)
{
    reservations_close(&scheduler->reservations);
    backend_close(&scheduler->backend);
    free(scheduler->blocked_jobs);
    free(scheduler->queues);
    free(scheduler);
}

/* A job that is requeued keeps its age. Jobs lie in one array in the order of submission. */
void enqueue(struct scheduler *scheduler, struct job *job)
{
    struct queue *const queue =
        &scheduler->queues[scheduler->model->scenario->qos[job->is->kind->qos].rank];
    struct job **link = queue->last && queue->last < job ? &queue->last->next : &queue->first;

    while (*link && *link < job)
        link = &(*link)->next;
    job->is_pending = true;
    job->next = *link;
    *link = job;
    if (!job->next)
        queue->last = job;
    ++*pending_beside(&scheduler->backend, job);
}

static bool is_refused(const struct scheduler *scheduler, const struct refusal *asked)
{
    for (uint32_t i = 0; i < scheduler->refusal_count; i++) {
        const struct refusal *const known = &scheduler->refusals[i];

        if (known->room < asked->room && known->kind == asked->kind &&
            (!known->fewest || known->fewest == asked->fewest) &&
            known->fixed_nodes == asked->fixed_nodes &&
            known->reservations_met == asked->reservations_met &&
            known->memory_per_cpu <= asked->memory_per_cpu &&
            known->tasks_per_node == asked->tasks_per_node)
            return true;
    }
    return false;
}

/*
 * The job's `fewest` if its node limit is known to be that of like jobs further up the queue, else
 * 0. Those are older, so MaxSpread holds for it if it does for them.
 */
static uint32_t fewest_if_limited(const struct model *model, const struct job *job)
{
    const struct snug_patience patience = job->is->kind->settings.patience;

    return job->is->has_fixed_nodes || (!patience.seconds && !patience.percent) ||
                   model->now < job->patience_until
               ? job->is->fewest
               : 0;
}

static void remember_refusal(struct scheduler *scheduler, struct refusal refusal)
{
    const uint64_t room = scheduler->backend.decision.room;
    const bool is_for_spread = room >= refusal.room;

    if (is_for_spread && !refusal.fewest)
        return;
    refusal.fewest = is_for_spread ? refusal.fewest : 0;
    refusal.room = is_for_spread ? refusal.room - 1 : room;
    if (scheduler->refusal_count < MOST_REFUSALS)
        scheduler->refusals[scheduler->refusal_count++] = refusal;
}

/* Returns whether there was one. The job is then to be decided again, as in the controller. */
static bool requeue_victims(struct scheduler *scheduler, struct job *job,
                            const struct snug_victims *victims)
{
    bool any = false;

    for (size_t i = 0; i < victims->count; i++) {
        struct job *const victim = job_with_id(scheduler->model, victims->items[i].job->id);

        if (victims->items[i].is_removed) {
            remove_job(scheduler->model, victim, job);
            enqueue(scheduler, victim);
            any = job->has_removed_victims = true;
        }
    }
    return any;
}

static bool try_to_start(struct scheduler *scheduler, struct job *job)
{
    struct model *const model = scheduler->model;
    const bool preempts = may_preempt(model, job);

    if (job->patience_until > model->now)
        wake_at(model, job->patience_until);
    if (!preempts && !snug_cluster_may_have_cpus(model->cluster, &model->cluster->usage,
                                                 job->is->record->cpus, 0))
        return false;

    const int64_t end = model->now + job->is->record->limit;
    const struct snug_job_shape shape = shape_in(model, job);
    struct refusal asked = {job->is->kind,
                            shape.demand.memory_per_cpu,
                            shape.demand.tasks_per_node,
                            reservations_before(&scheduler->reservations, end),
                            fewest_if_limited(model, job),
                            shape.request.tasks,
                            shape.request.max_nodes};
    /* Room for other jobs does not compare, or can grow as GPUs are taken. */
    const bool is_comparable = !preempts && job->is->cpus_per_task == 1 &&
                               !job->is->gpus_per_node && !keeps_room_for_gpus(model);
    const struct snug_decision *decision;

    if (is_comparable && is_refused(scheduler, &asked))
        return false;
    do {
        decision = decide(&scheduler->backend, job, 0,
                          unreserved_nodes(&scheduler->reservations, job, model->now));
        if (decision->victims.count)
            scheduler->refusal_count = 0;
    } while (requeue_victims(scheduler, job, &decision->victims));
    if (!decision->grant) {
        wake_at(model, decision->retry_at);
        request_loans(model, job, decision->loans);
        if (is_comparable)
            remember_refusal(scheduler, asked);
        return false;
    }
    allocate(model, decision->grant, job);
    for (size_t i = 0; i < decision->victims.count; i++)
        suspend_job(model, job_with_id(model, decision->victims.items[i].job->id), job);
    start_job(model, job);
    --*pending_beside(&scheduler->backend, job);
    return true;
}

static bool is_over(const struct scheduler *scheduler, uint32_t looked_at)
{
    const struct model *const model = scheduler->model;

    if (!scheduler->backfills && scheduler->blocked_pools == model->scenario->pool_count)
        return true;
    return looked_at >= (scheduler->backfills ? BACKFILL_DEPTH : MAIN_DEPTH) ||
           (model->cluster->usage.busy_cores == model->cluster->cores &&
            !model->cluster->snug_preempts);
}

bool schedule(struct scheduler *scheduler, bool backfills)
{
    const struct scenario *const scenario = scheduler->model->scenario;
    uint32_t looked_at = 0;
    bool has_started = false;

    scheduler->backfills = backfills;
    scheduler->blocked_pools = scheduler->refusal_count = 0;
    memset(scheduler->blocked_jobs, 0, scenario->pool_count * sizeof(uint32_t));
    reservations_clear(&scheduler->reservations, backfills);
    /* A victim's rank is below its preemptor's, so no job joins the queue that is being read. */
    for (uint32_t rank = scenario->rank_count; rank-- > 0;) {
        struct queue *const queue = &scheduler->queues[rank];
        struct job *before = NULL;

        for (struct job *job = queue->first; job && !is_over(scheduler, looked_at);
             job = job->next) {
            uint32_t *const blocked =
                &scheduler->blocked_jobs[job->is->kind->pool - scenario->pools];

            if ((backfills || !*blocked) && try_to_start(scheduler, job)) {
                *(before ? &before->next : &queue->first) = job->next;
                if (!job->next)
                    queue->last = before;
                has_started = true;
                continue;
            }
            if (*blocked < (backfills ? scenario->reservations : 1))
                reservations_add(&scheduler->reservations, job);
            scheduler->blocked_pools += (*blocked)++ == 0;
            before = job;
            looked_at++;
        }
    }
    return has_started;
}
