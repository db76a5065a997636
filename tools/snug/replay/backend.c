/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/replay/backend.h"

#include "common/minmax.h"
#include "common/place/plan.h"
#include "tools/snug/replay/allocate.h"
#include "tools/snug/replay/hardware.h"
#include "tools/snug/replay/slurm_choice.h"

static const struct snug_grant *confirm(const struct snug_query *query, struct snug_what_if what_if,
                                        const struct snug_offer *offer)
{
    const struct backend *const backend = query->context;
    struct snug_grant grant = {
        .query = query, .what_if = what_if, .offer = *offer, .start = what_if.at};

    if (offer->plan && (offer->node_count || offer->is_for_later)) {
        grant.layout = *offer->plan;
        grant.nodes = offer->nodes;
    } else {
        grant.layout = choose_as_slurm(query, what_if, offer);
        grant.nodes = grant.layout.count ? snug_offer_of(query, &grant.layout).nodes : NULL;
    }
    grant.node_count = grant.layout.count;
    if (!grant.node_count)
        return NULL;
    /* Otherwise every layout costs the same, or none is compared. */
    if (query->job.settings.mode != SNUG_MODE_OFF && !offer->is_for_later &&
        (query->cluster->most_threads > 1 || query->job.shape.demand.whole_node))
        grant.bill = bill_for(&grant, backend->job);
    return snug_arena_copy(query->arena, &grant, 1, sizeof(grant));
}

static void eligible_nodes(const struct snug_query *query, snug_bits *nodes)
{
    const struct backend *const backend = query->context;

    snug_bits_copy(nodes, backend->job->is->kind->pool->nodes, query->cluster->node_count);
}

size_t *pending_beside(const struct backend *backend, const struct job *job)
{
    return &backend->pending_jobs[job->is->kind->pool - backend->model->scenario->pools];
}

static uint64_t node_gres(const struct snug_query *query, uint32_t kind, uint32_t node,
                          bool only_free)
{
    const struct backend *const backend = query->context;

    (void)kind;
    return query->cluster->nodes[node].facts.idle.gpus -
           (only_free ? snug_bits_count(&backend->model->busy_gpus[node], SNUG_MOST_GPUS) : 0);
}

static uint64_t alloc_gres(const struct snug_query *query, uint32_t kind,
                           const struct snug_alloc *alloc)
{
    (void)query;
    (void)kind;
    return alloc->gpus;
}

static uint32_t list_gpus(const struct snug_query *query, uint32_t node,
                          struct snug_gpu gpus[SNUG_MOST_GPUS])
{
    const struct backend *const backend = query->context;

    return list_gpus_of(backend->model, node, gpus);
}

static uint64_t gpus_of_kind(const struct snug_query *query, uint32_t kind, uint32_t node)
{
    const uint32_t count = query->cluster->nodes[node].facts.idle.gpus;

    (void)kind;
    return count ? UINT64_MAX >> (SNUG_MOST_GPUS - count) : 0;
}

static const struct snug_backend answers = {
    .confirm = confirm,
    .eligible_nodes = eligible_nodes,
    .node_gres = node_gres,
    .alloc_gres = alloc_gres,
    .list_gpus = list_gpus,
    .gpus_of_kind = gpus_of_kind,
};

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
        .pending_jobs = snug_allocate(model->scenario->pool_count, sizeof(size_t)),
    };
    find_displaceable_nodes(backend);
}

void backend_close(struct backend *backend)
{
    snug_arena_clear(&backend->arena);
    free(backend->pending_jobs);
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
    const uint32_t nodes = job->is->has_fixed_nodes ? job->is->fewest : 0;

    return (struct snug_job_shape){
        .demand = {.cpus_per_task = job->is->cpus_per_task,
                   .tasks_per_node = ppn,
                   .cpus_per_node = ppn * job->is->cpus_per_task,
                   .gres_is_gpu = job->is->gpus_per_node,
                   .gres_per_node = job->is->gpus_per_node,
                   .whole_node = model->policy == POLICY_WHOLE || job->is->has_whole_nodes,
                   .is_billed_by_thread = model->scenario->bills_by_thread,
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
    struct snug_query query = {.cluster = model->cluster,
                               .backend = &answers,
                               .context = backend,
                               .arena = &backend->arena};

    snug_arena_clear(&backend->arena);
    backend->job = job;
    query.job = (struct snug_pending_job){
        .id = id_of(model, job),
        .preemptor = preempts ? snug_cluster_nodes_of_preemptor(
                                    model->cluster, model->scenario->trace->qos.names[kind->qos])
                              : (struct snug_preemptor_nodes){0},
        .settings = settings_in(model, job),
        .shape = shape_in(model, job),
        .asked_cap = SNUG_UNLIMITED,
        .fewest_nodes =
            keeps_room_for_gpus(model) || model->scenario->island_count ? 0 : job->is->fewest,
        .time_limit = job->is->record->limit,
        .eligible_since = job->is->record->submit,
        .patience_since = job->patience_since,
        .victims_overdue_at = job->has_removed_victims ? model->now + 1 : 0,
        .displaceable_on =
            snug_if_some_of(model->cluster, backend->displaceable_on[kind->qos], offered),
        .limits_its_nodes = job->is->has_fixed_nodes,
        .wants_gpus = job->is->gpus_per_node,
        .gres_kinds = job->is->gpus_per_node > 0,
        .has_idle_partition = *pending_beside(backend, job) == 1 &&
                              !snug_cluster_runs_a_job_on(model->cluster, kind->pool->nodes),
        .nodes_power_down = model->scenario->saving.has_programs,
        .has_memory_scheduled = model->scenario->schedules_memory,
    };
    query.question = (struct snug_question){
        .purpose = earliest ? SNUG_TO_ESTIMATE : SNUG_TO_START,
        .now = model->now,
        .earliest = earliest,
        .latest = SNUG_NEVER,
        .offered = offered,
        .has_candidates = preempts,
        .prefers_busy_nodes = model->scenario->prefers_busy_nodes,
    };
    backend->decision = snug_decide(&query);

    const struct snug_decision *const decision = &backend->decision;

    if (decision->waits_for_patience) {
        job->patience_since = job->patience_since == SNUG_NEVER ? model->now : job->patience_since;
        job->patience_until = decision->retry_at;
    }
    return decision;
}
