/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/replay/assumptions.h"

#include <math.h>

#include "common/array.h"
#include "common/text.h"
#include "tools/snug/replay/loans.h"
#include "tools/snug/replay/meter.h"

static void add_shapes(const struct scenario *scenario, json_t *sentences)
{
    static const char *const words[ASSUMED_SHAPES] = {
        [ASSUMED_ONE_NODE] = "asked for one node, as the trace does not tell; see --assume-mpi",
        [ASSUMED_ITS_NODES] = "asked for the nodes in NNodes, as the trace has no ReqNodes",
        [ASSUMED_ANY_SPLIT] = "may be split over any number of nodes",
        [ASSUMED_FEWEST_NODES] = "asked for the fewest nodes, as those in NNodes will not do here",
    };
    size_t counts[ASSUMED_SHAPES] = {0};

    for (size_t i = 0; i < scenario->job_count; i++)
        counts[scenario->jobs[i].assumed]++;
    for (enum assumed_shape shape = ASSUMED_ONE_NODE; shape < ASSUMED_SHAPES; shape++) {
        if (counts[shape])
            json_array_append_new(sentences,
                                  json_sprintf("%zu job%s of several CPUs %s", counts[shape],
                                               snug_plural(counts[shape]), words[shape]));
    }
}

static size_t count_nodes_off_the_tree(const struct scenario *scenario)
{
    size_t count = 0;

    for (size_t i = 0; i < scenario->cluster->node_count; i++)
        count += is_off_the_tree(scenario, i);
    return count;
}

json_t *list_assumptions(const struct scenario *scenario)
{
    const size_t off_the_tree = count_nodes_off_the_tree(scenario);
    const size_t left_out = scenario->cluster->node_count - scenario->node_count - off_the_tree;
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
    if (off_the_tree)
        json_array_append_new(sentences,
                              json_sprintf("no job runs on the %zu node%s that no switch has",
                                           off_the_tree, snug_plural(off_the_tree)));
    if (scenario->switches.left_out)
        json_array_append_new(sentences, json_string(scenario->switches.left_out));
    if (has_special)
        json_array_append_new(sentences, json_string("cores and memory that slurm.conf keeps for "
                                                     "the system are not for jobs"));
    if (scenario->saving.nodes)
        json_array_append_new(sentences, json_sprintf("a node that is powered down boots in %u s; "
                                                      "see --boot-time",
                                                      scenario->boot_time));
    if (lends_gpus_in(scenario))
        json_array_append_new(
            sentences, json_sprintf("a lender has %uM on its GPU, which takes %u s "
                                    "to copy out and %u s back; see --gpu-memory",
                                    scenario->gpu_memory, seconds_to_empty(scenario->gpu_memory),
                                    seconds_to_restore(scenario->gpu_memory)));
    add_shapes(scenario, sentences);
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
