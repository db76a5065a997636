/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/replay/assumptions.h"

#include <math.h>

#include "common/array.h"
#include "common/text.h"
#include "tools/snug/replay/meter.h"

json_t *list_assumptions(const struct scenario *scenario)
{
    const size_t left_out = scenario->cluster->node_count - scenario->node_count;
    json_t *const sentences = json_array();
    bool knows_held_cpus = false;
    bool has_special = false;

    for (size_t i = 0; i < scenario->job_count; i++)
        knows_held_cpus |= scenario->jobs[i].record->held_cpus > 0;
    for (size_t i = 0; i < scenario->cluster->node_count; i++)
        has_special |=
            scenario->cluster->nodes[i].special_cpus || scenario->cluster->nodes[i].special_memory;
    if (left_out)
        json_array_append_new(sentences,
                              json_sprintf("%zu node%s that slurm.conf has as FUTURE, DOWN, DRAIN "
                                           "or FAIL run no job",
                                           left_out, snug_plural(left_out)));
    if (has_special)
        json_array_append_new(sentences, json_string("cores and memory that slurm.conf keeps for "
                                                     "the system are not for jobs"));
    if (!knows_held_cpus)
        json_array_append_new(sentences, json_string("no job asked for whole nodes, as the trace "
                                                     "does not tell"));
    if (!scenario->schedules_memory)
        json_array_append_new(sentences, json_string("memory holds no job back"));
    if (!snug_trace_has_ids(scenario->trace))
        json_array_append_new(sentences,
                              json_string("no record is repeated, as the trace has no JobID"));
    return sentences;
}

void measure_reality(const struct scenario *scenario, double figures[FIGURES])
{
    uint32_t *const waits = snug_allocate(scenario->job_count, sizeof(*waits));
    struct mean wait = {0};
    struct mean against_fewest = {0};

    for (enum figure figure = 0; figure < FIGURES; figure++)
        figures[figure] = NAN;
    for (const struct scenario_job *job = scenario->jobs;
         job < scenario->jobs + scenario->job_count; job++) {
        if (job->record->wait == SNUG_TRACE_UNKNOWN_WAIT)
            continue;
        waits[wait.count] = job->record->wait;
        mean_add(&wait, job->record->wait);
        if (job->tasks > 1 && job->record->nodes)
            mean_add(&against_fewest, (double)job->record->nodes / job->fewest);
    }
    if (wait.count) {
        sum_up_waits(waits, wait, figures);
        figures[NODES_AGAINST_FEWEST] = mean_of(against_fewest);
    }
    free(waits);
}
