/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/replay/meter.h"

#include <math.h>

#include "common/array.h"
#include "common/minmax.h"

/* The usual bound: without it, the shortest jobs would make up the whole mean. */
enum { SLOWDOWN_BOUND = 10 };

struct meter meter_open(const struct scenario *scenario, struct result *result)
{
    return (struct meter){.result = result,
                          .waits = snug_allocate(scenario->job_count, sizeof(uint32_t))};
}

static void measure_wait(const struct model *model, const struct job *job)
{
    struct meter *const meter = model->meter;
    const struct snug_trace_job *const record = job->is->record;
    const double wait = (double)(job->started - record->submit);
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

void meter_job(const struct model *model, const struct job *job)
{
    struct meter *const meter = model->meter;
    const struct snug_trace_job *const record = job->is->record;
    uint32_t smallest = UINT32_MAX;
    uint32_t largest = 0;

    measure_wait(model, job);
    for (uint32_t i = 0; i < job->stay_count; i++) {
        smallest = snug_min(smallest, job->stays[i].tasks);
        largest = snug_max(largest, job->stays[i].tasks);
        meter->idle_core_time += (double)(job->stays[i].cores - job->stays[i].tasks) * record->run;
    }
    meter->busy_core_time += (double)record->cpus * record->run;
    if (record->cpus > 1) {
        mean_add(&meter->on_fewest, job->stay_count == job->is->fewest);
        mean_add(&meter->against_fewest, (double)job->stay_count / job->is->fewest);
    }
    if (job->stay_count > 1)
        mean_add(&meter->evenness, (double)smallest / largest);
}

void meter_interval(const struct model *model, int64_t seconds)
{
    for (uint32_t node = 0; model->suspended && node < model->node_count; node++) {
        if (model->free_cores[node])
            model->meter->idle_core_time += (double)seconds * cores_kept_from(model, NULL, node);
    }
}

void meter_suspended_memory(struct meter *meter, uint64_t on_one_node)
{
    if (on_one_node > meter->peak_suspended_memory)
        meter->peak_suspended_memory = on_one_node;
}

static int ascending(const void *first, const void *second)
{
    const uint32_t *const a = first;
    const uint32_t *const b = second;

    return (*a > *b) - (*a < *b);
}

/* By nearest rank. */
static double percentile(const struct meter *meter, size_t percent)
{
    const size_t rank = (meter->wait.count * percent + 99) / 100;

    return meter->waits[rank - 1];
}

void meter_close(const struct model *model)
{
    struct meter *const meter = model->meter;
    double *const figures = meter->result->figures;
    const double duration = (double)(model->now - model->scenario->jobs[0].record->submit);

    qsort(meter->waits, meter->wait.count, sizeof(*meter->waits), ascending);
    figures[MEAN_WAIT] = mean_of(meter->wait);
    figures[WAIT_AGAINST_SLURM] = NAN;
    figures[MEDIAN_WAIT] = percentile(meter, 50);
    figures[WAIT_95TH] = percentile(meter, 95);
    figures[SLOWDOWN] = mean_of(meter->slowdown);
    figures[UTILISATION] = meter->busy_core_time / duration / (double)model->scenario->all_cores;
    figures[ON_FEWEST_NODES] = mean_of(meter->on_fewest);
    figures[NODES_AGAINST_FEWEST] = mean_of(meter->against_fewest);
    figures[EVENNESS] = mean_of(meter->evenness);
    figures[IDLE_CORES_HELD] = meter->idle_core_time / duration;
    figures[SUSPENSIONS] = (double)meter->suspensions;
    figures[REQUEUES] = (double)meter->requeues;
    figures[PEAK_SUSPENDED_MEMORY] = (double)meter->peak_suspended_memory;
    free(meter->waits);
}
