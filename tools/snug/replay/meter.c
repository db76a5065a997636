/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/replay/meter.h"

#include <math.h>

#include "common/array.h"
#include "common/minmax.h"

/* The usual bound: without it, the shortest jobs would make up the whole mean. */
enum { SLOWDOWN_BOUND = 10 };

struct meter meter_open(const struct model *model, struct result *result)
{
    result->policy = model->policy;
    return (struct meter){.model = model,
                          .result = result,
                          .waits = snug_allocate(model->scenario->job_count, sizeof(uint32_t))};
}

static void measure_wait(struct meter *meter, const struct job *job)
{
    const struct model *const model = meter->model;
    const struct snug_trace_job *const record = job->is->record;
    const double wait = (double)(job->ready - record->submit);
    const double slowdown =
        (double)(model->now - record->submit) / snug_max(record->run, SLOWDOWN_BOUND);
    const double offset = (double)(record->submit - model->scenario->jobs[0].record->submit);
    const size_t period = (size_t)(offset * PERIODS / (span_of(model->scenario) + 1));

    meter->waits[meter->wait.count] = (uint32_t)snug_min64((uint64_t)wait, UINT32_MAX);
    mean_add(&meter->wait, wait);
    mean_add(&meter->slowdown, slowdown > 1 ? slowdown : 1);
    mean_add(&meter->result->wait_by_period[period], wait);
    mean_add(&meter->result->wait_by_qos[record->qos], wait);
}

static uint32_t count_leaves(const struct site_switches *switches, const struct snug_job *job)
{
    snug_bits *const leaves = snug_bits_create(switches->tree.count);

    for (uint32_t i = 0; i < job->alloc_count; i++) {
        if (switches->leaves[job->allocs[i].node] != SNUG_NO_SWITCH)
            snug_bits_put(leaves, switches->leaves[job->allocs[i].node], true);
    }

    const uint32_t count = snug_bits_count(leaves, switches->tree.count);

    free(leaves);
    return snug_max(count, 1);
}

void meter_job(struct meter *meter, const struct job *job)
{
    const struct snug_trace_job *const record = job->is->record;
    const struct scenario *const scenario = meter->model->scenario;
    const uint32_t nodes = job->allocated->alloc_count;
    uint32_t held_cpus = 0;
    uint32_t smallest = UINT32_MAX;
    uint32_t largest = 0;

    measure_wait(meter, job);
    for (uint32_t i = 0; i < nodes; i++) {
        const struct snug_alloc *const alloc = &job->allocated->allocs[i];

        held_cpus += alloc->cores * meter->model->cluster->nodes[alloc->node].facts.idle.threads;
        smallest = snug_min(smallest, job->tasks[i]);
        largest = snug_max(largest, job->tasks[i]);
        if (powers_down(&scenario->saving, alloc->node))
            meter->idle_paid_core_time -=
                (double)job->tasks[i] * job->is->cpus_per_task * record->run;
    }
    meter->idle_core_time += (double)(held_cpus - record->cpus) * record->run;
    meter->busy_core_time += (double)record->cpus * record->run;
    if (job->is->cpus_per_task > 1) {
        meter->split_tasks.sum += job->split_tasks;
        meter->split_tasks.count += job->is->tasks;
    }
    if (job->is->tasks > 1) {
        mean_add(&meter->on_fewest, nodes == job->is->fewest);
        mean_add(&meter->against_fewest, (double)nodes / job->is->fewest);
        if (scenario->switches.leaves)
            mean_add(&meter->leaf_switches, count_leaves(&scenario->switches, job->allocated));
    }
    if (nodes > 1)
        mean_add(&meter->evenness, (double)smallest / largest);
}

void meter_interval(struct meter *meter, int64_t seconds)
{
    const struct snug_cluster *const cluster = meter->model->cluster;

    for (uint32_t i = 0; cluster->has_gpus && i < cluster->node_count; i++)
        meter->stranded_gpu_time += (double)seconds * snug_stranded_gpus(cluster, i);
    meter->idle_core_time +=
        (double)seconds * (double)snug_idle_cores_kept(cluster) * cluster->most_threads;
    meter->awake_node_time += (double)seconds * meter->model->power.awake_nodes;
    meter->idle_paid_core_time += (double)seconds * (double)meter->model->power.awake_cpus;
}

static int ascending(const void *first, const void *second)
{
    const uint32_t *const a = first;
    const uint32_t *const b = second;

    return (*a > *b) - (*a < *b);
}

/* By nearest rank. */
static double percentile(const uint32_t *sorted, size_t count, size_t percent)
{
    const size_t rank = (count * percent + 99) / 100;

    return sorted[rank - 1];
}

void sum_up_waits(uint32_t *waits, struct mean wait, double figures[FIGURES])
{
    qsort(waits, wait.count, sizeof(*waits), ascending);
    figures[MEAN_WAIT] = mean_of(wait);
    figures[MEDIAN_WAIT] = percentile(waits, wait.count, 50);
    figures[WAIT_95TH] = percentile(waits, wait.count, 95);
}

void meter_close(struct meter *meter)
{
    const struct model *const model = meter->model;
    double *const figures = meter->result->figures;
    const double duration = (double)(model->now - model->scenario->jobs[0].record->submit);
    const bool lends = lends_gpus_in(model->scenario);

    sum_up_waits(meter->waits, meter->wait, figures);
    figures[WAIT_AGAINST_SLURM] = figures[WAIT_SPREAD] = NAN;
    figures[SLOWDOWN] = mean_of(meter->slowdown);
    figures[UTILISATION] = meter->busy_core_time / duration / (double)model->scenario->all_cores;
    figures[ON_FEWEST_NODES] = mean_of(meter->on_fewest);
    figures[NODES_AGAINST_FEWEST] = mean_of(meter->against_fewest);
    figures[EVENNESS] = mean_of(meter->evenness);
    figures[IDLE_CORES_HELD] = meter->idle_core_time / duration;
    figures[SUSPENSIONS] = (double)model->suspensions;
    figures[REQUEUES] = (double)model->requeues;
    figures[PEAK_SUSPENDED_MEMORY] = (double)model->peak_suspended_memory;
    figures[STRANDED_GPU_HOURS] = model->cluster->has_gpus ? meter->stranded_gpu_time / 3600 : NAN;
    figures[LOST_GPU_HOURS] =
        preempts_on_gpus(model->scenario) ? (double)model->lost_gpu_seconds / 3600 : NAN;
    figures[LOANS] = lends ? (double)model->loans : NAN;
    figures[COPY_GPU_HOURS] = lends ? (double)model->stalled_gpu_seconds / 3600 : NAN;
    figures[SPLIT_TASKS] = mean_of(meter->split_tasks);
    figures[LEAF_SWITCHES] = mean_of(meter->leaf_switches);
    figures[AWAKE_NODE_HOURS] = model->power.nodes ? meter->awake_node_time / 3600 : NAN;
    figures[IDLE_PAID_CORE_HOURS] = model->power.nodes ? meter->idle_paid_core_time / 3600 : NAN;
    free(meter->waits);
}
