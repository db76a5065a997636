/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/replay/runs.h"

#include <math.h>

#include "common/array.h"
#include "tools/snug/replay/simulate.h"

enum { MOST_SECONDS_LATER = 60 };

void delay_submissions(const struct scenario *scenario, uint32_t run,
                       struct snug_trace_job *records)
{
    unsigned short seed[3] = {0, (unsigned short)run, 0};

    for (size_t i = 0; i < scenario->job_count; i++) {
        records[i] = *scenario->jobs[i].record;
        records[i].submit += nrand48(seed) % (MOST_SECONDS_LATER + 1);
        if (i > 0 && records[i].submit < records[i - 1].submit)
            records[i].submit = records[i - 1].submit;
    }
}

/* Turns the mean of `earlier` runs into that of one more. */
static void add_to_mean(double *mean, double value, uint32_t earlier)
{
    *mean += (value - *mean) / (earlier + 1);
}

static void add_run(struct result *result, const struct result *run, uint32_t earlier)
{
    for (enum figure figure = 0; figure < FIGURES; figure++)
        add_to_mean(&result->figures[figure], run->figures[figure], earlier);
    for (size_t i = 0; i < SNUG_TRACE_MOST_NAMES; i++)
        add_to_mean(&result->wait_by_qos[i].sum, run->wait_by_qos[i].sum, earlier);
}

void simulate_runs(const struct scenario *scenario, enum policy policy, uint32_t runs,
                   void (*progress)(enum policy policy, double share), struct result *result)
{
    simulate(scenario, policy, NULL, progress, result);
    if (runs == 1)
        return;

    struct scenario *const varied = snug_allocate(1, sizeof(*varied));
    struct result *const own = snug_allocate(1, sizeof(*own));
    struct snug_trace_job *const records = snug_allocate(scenario->job_count, sizeof(*records));
    double squares = 0;

    *varied = *scenario;
    varied->jobs = snug_allocate(scenario->job_count, sizeof(*varied->jobs));
    for (size_t i = 0; i < scenario->job_count; i++) {
        varied->jobs[i] = scenario->jobs[i];
        varied->jobs[i].record = &records[i];
    }
    for (uint32_t run = 1; run < runs; run++) {
        const double before = result->figures[MEAN_WAIT];

        delay_submissions(scenario, run, records);
        *own = (struct result){0};
        simulate(varied, policy, NULL, progress, own);
        add_run(result, own, run);
        squares += (own->figures[MEAN_WAIT] - before) *
                   (own->figures[MEAN_WAIT] - result->figures[MEAN_WAIT]);
    }
    result->figures[WAIT_SPREAD] = sqrt(squares / (runs - 1)) / result->figures[MEAN_WAIT];
    free(varied->jobs);
    free(varied);
    free(own);
    free(records);
}
