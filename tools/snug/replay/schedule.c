/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One pass over the queue, by priority and then by age. The first job of a partition that cannot
 * start blocks it. The main scheduler then leaves that partition's nodes alone. Backfill reserves
 * whole nodes for that job, as Slurm does, and starts later jobs that do not delay it.
 */
#include "common/array.h"
#include "tools/snug/replay/model.h"

/* Slurm's defaults for default_queue_depth and bf_max_job_test. */
enum { MAIN_DEPTH = 100, BACKFILL_DEPTH = 500, MOST_REFUSALS = 32 };

/* An offer that was too small. Room only shrinks during a pass, so it bounds that of like jobs. */
struct refusal {
    const struct job_kind *kind;
    uint64_t memory_per_cpu;
    uint32_t tasks_per_node;
    uint32_t reservations_met;
    bool counts_nodes;
    struct offer offer;
};

struct pass {
    bool backfills;
    const struct job **blocked; /* one a pool at most */
    int64_t *reservation_starts;
    uint32_t blocked_count;
    uint32_t reservation_count; /* they are made only once a later job might start */
    struct refusal refusals[MOST_REFUSALS + 1]; /* the one past the last is scratch */
    uint32_t refusal_count;
};

void schedule_open(struct model *model)
{
    struct pass *const pass = model->pass = snug_allocate(1, sizeof(*pass));

    pass->blocked = snug_allocate(model->scenario->pool_count, sizeof(struct job *));
    pass->reservation_starts = snug_allocate(model->scenario->pool_count, sizeof(int64_t));
    for (int i = 0; i <= MOST_REFUSALS; i++)
        pass->refusals[i].offer.nodes_with_room =
            snug_allocate(model->scenario->most_cores + 1, sizeof(uint32_t));
}

void schedule_close(struct model *model)
{
    for (int i = 0; i <= MOST_REFUSALS; i++)
        free(model->pass->refusals[i].offer.nodes_with_room);
    free(model->pass->blocked);
    free(model->pass->reservation_starts);
    free(model->pass);
}

static uint32_t reservations_met(struct model *model, const struct claim *claim)
{
    struct pass *const pass = model->pass;
    uint32_t met = 0;

    for (; pass->reservation_count < pass->blocked_count; pass->reservation_count++) {
        const struct job *const job = pass->blocked[pass->reservation_count];

        pass->reservation_starts[pass->reservation_count] =
            pass->backfills ? reserve(model, job) : close_pool(model, job->is->kind->pool);
    }
    for (uint32_t i = 0; i < pass->reservation_count; i++)
        met += pass->reservation_starts[i] < model->now + claim->duration;
    return met;
}

static bool is_like(const struct refusal *refusal, const struct claim *claim)
{
    return refusal->kind == claim->job->is->kind &&
           refusal->memory_per_cpu <= claim->demand.memory_per_cpu &&
           refusal->tasks_per_node == claim->demand.tasks_per_node &&
           (refusal->counts_nodes || !claim->max_nodes);
}

/* If it does, model->room is the claim's. */
static bool fits(struct model *model, const struct claim *claim, uint32_t met)
{
    struct pass *const pass = model->pass;
    struct refusal *const next = &pass->refusals[pass->refusal_count];

    for (const struct refusal *refusal = pass->refusals; refusal < next; refusal++) {
        if (refusal->reservations_met == met && is_like(refusal, claim) &&
            !offer_suffices(model, claim, &refusal->offer))
            return false;
    }
    survey(model, claim, &next->offer);
    if (offer_suffices(model, claim, &next->offer))
        return true;
    *next = (struct refusal){.kind = claim->job->is->kind,
                             .memory_per_cpu = claim->demand.memory_per_cpu,
                             .tasks_per_node = claim->demand.tasks_per_node,
                             .reservations_met = met,
                             .counts_nodes = claim->max_nodes > 0,
                             .offer = next->offer};
    pass->refusal_count += pass->refusal_count < MOST_REFUSALS;
    return false;
}

/* If the job can start, its nodes are then in model->placement. */
static bool find_nodes(struct model *model, const struct job *job)
{
    const bool preempts = model->preempts && model->scenario->qos[job->is->kind->qos].preempts;

    if (job->is->record->cpus > model->all_free_cores && !preempts)
        return false;

    const struct claim claim = claim_of(model, job);

    if (!fits(model, &claim, reservations_met(model, &claim))) {
        if (claim.max_nodes)
            wake_at(model, spread_limit_ends(job));
        if (!preempts || !displace_for(model, &claim))
            return false;
        model->pass->refusal_count = 0;
        survey(model, &claim, &model->pass->refusals[0].offer);
    }
    place(model, &claim);
    return true;
}

static bool is_blocked(const struct pass *pass, const struct pool *pool)
{
    for (uint32_t i = 0; i < pass->blocked_count; i++) {
        if (pass->blocked[i]->is->kind->pool == pool)
            return true;
    }
    return false;
}

static bool is_over(const struct model *model, uint32_t looked_at)
{
    const struct pass *const pass = model->pass;

    if (!pass->backfills && pass->blocked_count == model->scenario->pool_count)
        return true;
    return looked_at >= (pass->backfills ? BACKFILL_DEPTH : MAIN_DEPTH) ||
           (model->all_free_cores == 0 && !model->preempts);
}

bool schedule(struct model *model, bool backfills)
{
    struct pass *const pass = model->pass;
    uint32_t looked_at = 0;
    bool has_started = false;

    pass->backfills = backfills;
    pass->blocked_count = pass->reservation_count = pass->refusal_count = 0;
    for (uint32_t rank = model->scenario->rank_count; rank-- > 0;) {
        struct job *before = NULL;

        for (struct job *job = model->queues[rank], *next; job && !is_over(model, looked_at);
             job = next) {
            const bool is_behind = is_blocked(pass, job->is->kind->pool);

            next = job->next;
            if ((backfills || !is_behind) && find_nodes(model, job)) {
                *(before ? &before->next : &model->queues[rank]) = next;
                if (!next)
                    model->queue_tails[rank] = before;
                start_job(model, job);
                has_started = true;
                continue;
            }
            if (!is_behind)
                pass->blocked[pass->blocked_count++] = job;
            before = job;
            looked_at++;
        }
    }
    if (pass->reservation_count)
        clear_reservations(model);
    return has_started;
}
