/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/replay/backend.h"

#include "common/minmax.h"
#include "tools/snug/replay/hardware.h"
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
        backend->share_count = choose_as_slurm(sched, asked, backend->shares);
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

static uint64_t node_gres(const struct snug_sched *sched, uint32_t kind, uint32_t node,
                          bool only_free)
{
    const struct backend *const backend = sched->context;

    (void)kind;
    return sched->cluster->nodes[node].facts.idle.gpus -
           (only_free ? snug_bits_count(&backend->model->busy_gpus[node], SNUG_MOST_GPUS) : 0);
}

static uint64_t alloc_gres(const struct snug_sched *sched, uint32_t kind,
                           const struct snug_alloc *alloc)
{
    (void)sched;
    (void)kind;
    return alloc->gpus;
}

static uint32_t list_gpus(const struct snug_sched *sched, uint32_t node,
                          struct snug_gpu gpus[SNUG_MOST_GPUS])
{
    const struct backend *const backend = sched->context;

    return list_gpus_of(backend->model, node, gpus);
}

static void find_displaceable_nodes(struct backend *backend)
{
    const struct scenario *const scenario = backend->model->scenario;
    const struct snug_trace_names *const names = &scenario->trace->qos;
    struct snug_cluster *const cluster = backend->model->cluster;

    backend->displaceable_on = snug_allocate(names->count, sizeof(snug_bits *));
    for (uint32_t qos = 0; cluster->has_owners && cluster->snug_preempts && qos < names->count;
         qos++) {
        for (uint32_t victim = 0; victim < names->count; victim++) {
            if (qos_preempts(scenario, (uint16_t)qos, (uint16_t)victim))
                snug_cluster_add_preemptor(cluster, names->names[qos],
                                           &backend->displaceable_on[victim]);
        }
    }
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
    find_displaceable_nodes(backend);
    backend->sched->backend = (struct snug_backend){.test = test,
                                                    .eligible_nodes = eligible_nodes,
                                                    .others_wait = others_wait,
                                                    .node_gres = node_gres,
                                                    .alloc_gres = alloc_gres,
                                                    .list_gpus = list_gpus};
}

void backend_close(struct backend *backend)
{
    snug_sched_free(backend->sched);
    free(backend->shares);
    free(backend->loads);
    for (uint32_t qos = 0; qos < backend->model->scenario->trace->qos.count; qos++)
        free(backend->displaceable_on[qos]);
    free(backend->displaceable_on);
}

struct snug_job_shape shape_in(const struct model *model, const struct job *job)
{
    const struct snug_trace_job *const record = job->is->record;
    const uint32_t ppn =
        model->policy == POLICY_FIXED && !job->is->has_whole_nodes ? job->is->ppn : 0;
    const uint32_t tasks = job->is->tasks;
    const uint32_t nodes = job->is->gpus_per_node ? job->is->fewest : 0;

    return (struct snug_job_shape){
        .demand = {.cpus_per_task = job->is->cpus_per_task,
                   .tasks_per_node = ppn,
                   .cpus_per_node = ppn * job->is->cpus_per_task,
                   .gres_is_gpu = job->is->gpus_per_node,
                   .gres_per_node = job->is->gpus_per_node,
                   .whole_node = model->policy == POLICY_WHOLE || job->is->has_whole_nodes,
                   .memory_per_cpu =
                       model->scenario->schedules_memory ? record->memory_per_cpu : 0},
        .request = {.tasks = ppn ? snug_divide_up(tasks, ppn) * ppn : tasks,
                    .min_nodes = job->is->has_whole_nodes ? job->is->fewest : nodes,
                    .max_nodes = nodes,
                    .style = job->is->kind->settings.layout},
        .chose[SNUG_CHOSE_WHOLE_NODES] = job->is->has_whole_nodes,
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
        .fewest_nodes = model->cluster->keeps_cores_for_gpus ? 0 : job->is->fewest,
        .time_limit = job->is->record->limit,
        .eligible_since = job->is->record->submit,
        .held_since = job->held_since,
        .nodes_ran_short_at = *ran_short_at,
        .victims_overdue_at = job->has_removed_victims ? model->now + 1 : 0,
        .displaceable_on =
            snug_if_some_of(model->cluster, backend->displaceable_on[kind->qos], offered),
        .limits_its_nodes = job->is->gpus_per_node,
        .wants_gpus = job->is->gpus_per_node,
        .gres_kinds = job->is->gpus_per_node > 0,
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

    for (uint32_t tasks = job->is->tasks; tasks > 0 && count > 0;) {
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

static void describe_alloc(const struct backend *backend, const struct snug_share *share,
                           uint32_t tasks, struct snug_alloc *alloc)
{
    const struct snug_sched *const sched = backend->sched;
    const struct snug_node_facts *const node = &sched->cluster->nodes[share->id].facts;
    const uint32_t memory_per_cpu = backend->job->is->record->memory_per_cpu;
    const uint32_t cpus = tasks * backend->job->is->cpus_per_task;
    const bool gets_all = sched->job.shape.demand.whole_node || snug_fills_node(sched, share->id);

    alloc->node = share->id;
    alloc->cores = gets_all ? sched->free_cores[share->id]
                            : snug_max(cpus, sched->job.shape.demand.cpus_per_node);
    /* A victim keeps its GPUs. */
    alloc->gpus = sched->job.shape.demand.whole_node
                      ? node->idle.gpus - sched->cluster->nodes[share->id].busy_gpus
                      : backend->job->is->gpus_per_node;
    if (node->idle.memory != SNUG_MEMORY_NOT_SCHEDULED)
        alloc->memory = (uint64_t)cpus * memory_per_cpu;
    if (sched->cluster->has_caps)
        alloc->cap = snug_own_cap(sched, share->id);
    if (!sched->cluster->snug_preempts)
        return;
    alloc->memory_held = snug_memory_held(&(struct snug_memory_use){
        .has_request = memory_per_cpu,
        .is_per_cpu = true,
        .requested = memory_per_cpu,
        .cpus = cpus,
        .cores = alloc->cores,
        .node_cores = node->core_count,
        .node_memory = node->idle.all_memory,
    });
}

void allocate(struct backend *backend, struct job *job)
{
    const struct snug_sched *const sched = backend->sched;
    const struct snug_demand *const demand = &sched->job.shape.demand;
    const bool has_core_maps =
        sched->cluster->snug_preempts || backend->model->scenario->cores_matter;

    job->allocated = snug_job_create(sched->job.id, backend->share_count,
                                     has_core_maps ? sched->cluster->most_cores : 0);
    job->allocated->is_enforced = sched->job.settings.mode == SNUG_MODE_ENFORCE;
    job->tasks = snug_allocate(backend->share_count, sizeof(*job->tasks));
    job->split_tasks = 0;
    if (sched->cluster->has_gpus)
        job->gpus = snug_allocate(backend->share_count, sizeof(*job->gpus));
    if (!sched->left_alone)
        qsort(backend->shares, backend->share_count, sizeof(*backend->shares), by_node);
    if (!sched->left_alone || demand->whole_node || demand->tasks_per_node) {
        deal_tasks(backend, job);
    } else {
        for (uint32_t i = 0; i < backend->share_count; i++)
            job->tasks[i] = (uint16_t)backend->shares[i].tasks;
    }
    for (uint32_t i = 0; i < backend->share_count; i++) {
        describe_alloc(backend, &backend->shares[i], job->tasks[i], &job->allocated->allocs[i]);
        if (has_core_maps)
            take_cores_and_gpus(sched, job, i);
    }
}
