/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/replay/allocate.h"

#include "common/minmax.h"
#include "common/place/supply.h"
#include "common/place/survey.h"
#include "common/rules/cap.h"
#include "tools/snug/replay/hardware.h"

static int by_node(const void *first, const void *second)
{
    const uint32_t a = ((const struct snug_share *)first)->id;
    const uint32_t b = ((const struct snug_share *)second)->id;

    return (a > b) - (a < b);
}

static uint32_t threads_of(const struct snug_query *query, uint32_t node)
{
    return query->cluster->nodes[node].facts.idle.threads;
}

/* To one node after the other, as far as each has room: as many as fit on a core, or else one. */
static void deal_tasks(const struct snug_grant *grant, uint32_t tasks, struct snug_share *shares)
{
    const struct snug_query *const query = grant->query;
    const uint32_t count = grant->node_count;
    uint32_t *const room = snug_arena_reserve(query->arena, count, sizeof(*room));

    for (uint32_t i = 0; i < count; i++) {
        room[i] = shares[i].is_exact ? shares[i].tasks
                                     : snug_survey_node(query, grant->what_if, shares[i].id).room;
        shares[i].tasks = 0;
    }
    for (uint32_t empty = snug_min(count, tasks); tasks > 0 && count > 0;) {
        const uint32_t turns = snug_max(tasks / count / query->cluster->most_threads, 1);

        for (uint32_t i = 0; i < count; i++) {
            const uint32_t on_a_core = snug_max(
                threads_of(query, shares[i].id) / query->job.shape.demand.cpus_per_task, 1);

            empty -= empty > 0;

            const uint32_t dealt =
                snug_min(snug_min(turns * on_a_core, tasks - empty), room[i] - shares[i].tasks);

            shares[i].tasks += dealt;
            tasks -= dealt;
        }
    }
}

static const struct snug_share *final_shares(const struct snug_grant *grant, const struct job *job)
{
    const struct snug_query *const query = grant->query;
    const struct snug_demand *const demand = &query->job.shape.demand;
    struct snug_share *const shares =
        snug_arena_copy(query->arena, grant->layout.shares, grant->node_count, sizeof(*shares));

    if (!query->skip_layout_reason)
        qsort(shares, grant->node_count, sizeof(*shares), by_node);
    if (grant->offer.deals_evenly || demand->whole_node || demand->tasks_per_node)
        deal_tasks(grant, job->is->tasks, shares);
    return shares;
}

static uint32_t cores_taken(const struct snug_query *query, const struct snug_share *share)
{
    const struct snug_demand *const demand = &query->job.shape.demand;
    const struct snug_supply *const idle = &query->cluster->nodes[share->id].facts.idle;

    return demand->whole_node ? idle->all_cores : snug_cores_on_node(demand, idle, share->tasks);
}

/* Those of its tasks, and under CR_Core the other threads of their cores. */
static uint32_t cpus_charged(const struct snug_query *query, const struct snug_share *share)
{
    const struct snug_demand *const demand = &query->job.shape.demand;
    const uint32_t threads = demand->is_billed_by_thread ? 1 : threads_of(query, share->id);

    return snug_cores_for(demand, share->tasks, threads) * threads;
}

struct snug_bill bill_for(const struct snug_grant *grant, const struct job *job)
{
    const struct snug_query *const query = grant->query;
    const struct snug_share *const shares = final_shares(grant, job);
    struct snug_bill bill = {0};

    for (const struct snug_share *share = shares; share < shares + grant->node_count; share++)
        bill.cpus += query->job.shape.demand.whole_node
                         ? cores_taken(query, share) * threads_of(query, share->id)
                         : cpus_charged(query, share);
    return bill;
}

static void describe_alloc(const struct snug_grant *grant, const struct job *job,
                           const struct snug_share *share, struct snug_alloc *alloc)
{
    const struct snug_query *const query = grant->query;
    const struct snug_demand *const demand = &query->job.shape.demand;
    const struct snug_node_facts *const node = &query->cluster->nodes[share->id].facts;
    const uint32_t memory_per_cpu = job->is->record->memory_per_cpu;
    const uint32_t cpus = cpus_charged(query, share);

    alloc->node = share->id;
    alloc->cores = !demand->whole_node && snug_fills_node(query, alloc->node)
                       ? snug_survey_node(query, grant->what_if, alloc->node).cores
                       : cores_taken(query, share);
    /* A victim keeps the GPUs that it does not lend. */
    alloc->gpus = demand->whole_node ? snug_free_supply(query, grant->what_if, alloc->node).gpus
                                     : job->is->gpus_per_node;
    if (node->idle.memory != SNUG_MEMORY_NOT_SCHEDULED)
        alloc->memory = (uint64_t)cpus * memory_per_cpu;
    if (query->cluster->has_caps)
        alloc->cap = snug_own_cap(query, alloc->node);
    if (!query->cluster->snug_preempts)
        return;
    alloc->budgeted_memory = snug_budgeted_memory(&(struct snug_memory_use){
        .has_request = memory_per_cpu,
        .is_per_cpu = true,
        .requested = memory_per_cpu,
        .cpus = cpus,
        .cores = alloc->cores,
        .node_cores = node->core_count,
        .node_memory = node->idle.all_memory,
    });
}

void allocate(const struct model *model, const struct snug_grant *grant, struct job *job)
{
    const struct snug_query *const query = grant->query;
    const uint32_t count = grant->node_count;
    const bool has_core_maps = query->cluster->snug_preempts || model->scenario->cores_matter;
    const struct snug_share *const shares = final_shares(grant, job);

    job->allocated =
        snug_job_create(query->job.id, count, has_core_maps ? query->cluster->most_cores : 0);
    job->allocated->is_enforced = query->job.settings.mode == SNUG_MODE_ENFORCE;
    job->allocated->has_other_gres = query->job.shape.demand.whole_node;
    job->tasks = snug_allocate(count, sizeof(*job->tasks));
    job->split_tasks = 0;
    for (uint32_t i = 0; i < count; i++) {
        job->tasks[i] = (uint16_t)shares[i].tasks;
        describe_alloc(grant, job, &shares[i], &job->allocated->allocs[i]);
        if (has_core_maps)
            take_cores_and_gpus(grant, job, i);
    }
}
