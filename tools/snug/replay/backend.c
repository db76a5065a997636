/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/replay/backend.h"

#include "common/minmax.h"
#include "tools/snug/replay/slurm_choice.h"

static time_t test(struct snug_sched *sched, const struct snug_test *asked, snug_bits *chosen)
{
    struct backend *const backend = sched->context;

    if (asked->plan) {
        backend->share_count = asked->plan->count;
        memcpy(backend->shares, asked->plan->shares, asked->plan->count * sizeof(*backend->shares));
    } else {
        /* Here the planner is never wrong, so a job that it has just refused does not fit. */
        const bool was_refused =
            !sched->left_alone && !asked->is_for_later && !sched->assumed.count;

        if (was_refused || !snug_survey(sched, asked->nodes, SNUG_SURVEY_FREE))
            return SNUG_NEVER;
        backend->share_count = choose_as_slurm(sched, backend->shares);
    }
    if (asked->is_for_later)
        snug_bits_fill(chosen, sched->cluster->node_count, false);
    for (uint32_t i = 0; asked->is_for_later && i < backend->share_count; i++)
        snug_bits_put(chosen, backend->shares[i].id, true);
    return asked->at;
}

static void eligible_nodes(const struct snug_sched *sched, snug_bits *nodes)
{
    const struct backend *const backend = sched->context;

    snug_bits_copy(nodes, backend->job->is->kind->pool->nodes, sched->cluster->node_count);
}

struct pool_load *load_around(const struct backend *backend, const struct job *job)
{
    return &backend->loads[job->is->kind->pool - backend->model->scenario->pools];
}

static bool others_wait(const struct snug_sched *sched)
{
    const struct backend *const backend = sched->context;

    return load_around(backend, backend->job)->pending_jobs > 1;
}

void backend_open(struct backend *backend, struct model *model)
{
    *backend = (struct backend){
        .model = model,
        .sched = snug_sched_create(model->cluster, backend),
        .shares = snug_allocate(model->cluster->node_count, sizeof(*backend->shares)),
        .loads = snug_allocate(model->scenario->pool_count, sizeof(*backend->loads)),
    };
    for (size_t i = 0; i < model->scenario->pool_count; i++)
        backend->loads[i].nodes_ran_short_at = SNUG_NEVER;
    backend->sched->backend = (struct snug_backend){
        .test = test, .eligible_nodes = eligible_nodes, .others_wait = others_wait};
}

void backend_close(struct backend *backend)
{
    snug_sched_free(backend->sched);
    free(backend->shares);
    free(backend->loads);
}

struct snug_job_shape shape_in(const struct model *model, const struct job *job)
{
    const struct snug_trace_job *const record = job->is->record;
    const uint32_t ppn = model->policy == POLICY_FIXED ? job->is->ppn : 0;

    return (struct snug_job_shape){
        .demand = {.cpus_per_task = 1,
                   .tasks_per_node = ppn,
                   .cpus_per_node = ppn,
                   .whole_node = model->policy == POLICY_WHOLE,
                   .memory_per_cpu =
                       model->scenario->schedules_memory ? record->memory_per_cpu : 0},
        .request = {.tasks = ppn ? snug_divide_up(record->cpus, ppn) * ppn : record->cpus,
                    .style = job->is->kind->settings.layout},
    };
}

bool may_preempt(const struct model *model, const struct job *job)
{
    return model->cluster->snug_preempts && model->scenario->qos[job->is->kind->qos].preempts;
}

const struct snug_decision *decide(struct backend *backend, struct job *job, int64_t earliest,
                                   const snug_bits *offered)
{
    const struct model *const model = backend->model;
    const struct job_kind *const kind = job->is->kind;
    const bool preempts = may_preempt(model, job);
    int64_t *const ran_short_at = &load_around(backend, job)->nodes_ran_short_at;

    backend->job = job;
    backend->sched->job = (struct snug_pending_job){
        .id = id_of(model, job),
        .preemptor_qos = preempts ? model->scenario->trace->qos.names[kind->qos] : NULL,
        .settings = settings_in(model, job),
        .shape = shape_in(model, job),
        .asked_cap = SNUG_UNLIMITED,
        .fewest_nodes = job->is->fewest,
        .time_limit = job->is->record->limit,
        .eligible_since = job->is->record->submit,
        .held_since = job->held_since,
        .nodes_ran_short_at = *ran_short_at,
        .has_memory_scheduled = model->scenario->schedules_memory,
    };
    backend->sched->question = (struct snug_question){
        .purpose = earliest ? SNUG_TO_ESTIMATE : SNUG_TO_START,
        .now = model->now,
        .earliest = earliest,
        .latest = SNUG_NEVER,
        .offered = offered,
        .has_candidates = preempts,
    };

    const struct snug_decision *const decision = snug_decide(backend->sched);

    if (decision->ran_short_of_nodes)
        *ran_short_at = model->now;
    if (decision->is_held_by_patience) {
        job->held_since = job->held_since == SNUG_NEVER ? model->now : job->held_since;
        job->held_until = decision->retry_at;
    }
    return decision;
}

static int by_node(const void *first, const void *second)
{
    const uint32_t a = ((const struct snug_share *)first)->id;
    const uint32_t b = ((const struct snug_share *)second)->id;

    return (a > b) - (a < b);
}

/* As cons_tres does: to one node after the other, as far as each has room. */
static void deal_tasks(const struct backend *backend, struct job *job)
{
    const uint32_t count = backend->share_count;

    for (uint32_t tasks = job->is->record->cpus; tasks > 0 && count > 0;) {
        const uint32_t portion = snug_max(tasks / count, 1);

        for (uint32_t i = 0; i < count; i++) {
            const struct snug_share *const share = &backend->shares[i];
            const uint32_t room =
                share->is_held_back ? share->tasks : backend->sched->room[share->id];
            const uint32_t dealt = snug_min(snug_min(portion, tasks), room - job->tasks[i]);

            job->tasks[i] += dealt;
            tasks -= dealt;
        }
    }
}

/* The lowest that are free. */
static void take_cores(const struct snug_sched *sched, struct snug_alloc *alloc)
{
    const uint32_t count = sched->cluster->nodes[alloc->node].facts.core_count;
    const snug_bits *const free_cores = snug_free_core_map(sched, alloc->node);

    for (uint32_t core = 0, taken = 0;
         taken < alloc->cores && snug_bits_next(free_cores, count, &core); core++, taken++)
        snug_bits_put(alloc->core_map, core, true);
}

static void describe_alloc(const struct backend *backend, const struct snug_share *share,
                           uint32_t tasks, struct snug_alloc *alloc)
{
    const struct snug_sched *const sched = backend->sched;
    const struct snug_node_facts *const node = &sched->cluster->nodes[share->id].facts;
    const uint32_t memory_per_cpu = backend->job->is->record->memory_per_cpu;
    const bool gets_all = sched->job.shape.demand.whole_node || snug_fills_node(sched, share->id);

    alloc->node = share->id;
    alloc->cores = gets_all ? sched->free_cores[share->id]
                            : snug_max(tasks, sched->job.shape.demand.tasks_per_node);
    if (node->idle.memory != SNUG_MEMORY_NOT_SCHEDULED)
        alloc->memory = (uint64_t)tasks * memory_per_cpu;
    if (sched->cluster->has_caps)
        alloc->cap = snug_own_cap(sched, share->id);
    if (!sched->cluster->snug_preempts)
        return;
    take_cores(sched, alloc);
    alloc->memory_held = snug_memory_held(&(struct snug_memory_use){
        .has_request = memory_per_cpu,
        .is_per_cpu = true,
        .requested = memory_per_cpu,
        .cpus = tasks,
        .cores = alloc->cores,
        .node_cores = node->core_count,
        .node_memory = node->idle.all_memory,
    });
}

void allocate(struct backend *backend, struct job *job)
{
    const struct snug_sched *const sched = backend->sched;
    const struct snug_demand *const demand = &sched->job.shape.demand;

    job->allocated =
        snug_job_create(sched->job.id, backend->share_count,
                        sched->cluster->snug_preempts ? sched->cluster->most_cores : 0);
    job->allocated->is_enforced = sched->job.settings.mode == SNUG_MODE_ENFORCE;
    job->tasks = snug_allocate(backend->share_count, sizeof(*job->tasks));
    if (!sched->left_alone)
        qsort(backend->shares, backend->share_count, sizeof(*backend->shares), by_node);
    if (!sched->left_alone || demand->whole_node || demand->tasks_per_node) {
        deal_tasks(backend, job);
    } else {
        for (uint32_t i = 0; i < backend->share_count; i++)
            job->tasks[i] = (uint16_t)backend->shares[i].tasks;
    }
    for (uint32_t i = 0; i < backend->share_count; i++)
        describe_alloc(backend, &backend->shares[i], job->tasks[i], &job->allocated->allocs[i]);
}
