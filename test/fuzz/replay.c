/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Parts: the options of `snug replay`, a trace and snug.conf. Whatever their readers let through,
 * the model runs to its end, with figures that can be true.
 */
#include <getopt.h>
#include <math.h>

#include "test/fuzz/fuzz.h"
#include "tools/snug/replay/options.h"
#include "tools/snug/replay/simulate.h"

enum { MOST_ARGUMENTS = 16, NODES = 3 };

static bool read_options(char *words, struct replay_options *options)
{
    char *arguments[MOST_ARGUMENTS + 1] = {(char *)"replay"};
    struct snug_error error = {""};
    int count = 1;

    while (words && count < MOST_ARGUMENTS)
        arguments[count++] = strsep(&words, " ");
    optind = opterr = 0;
    return outcome(read_replay_options(count, arguments,
                                       &(struct replay_usage){"", "--runs --policies --events"},
                                       options, &error),
                   &error) &&
           !options->wants_help;
}

static void ignore_progress(enum policy policy, double share)
{
    (void)policy;
    require(!(share < 0 || share > 1));
}

static void check_figures(const struct result *result, size_t jobs)
{
    size_t started = 0;

    for (enum figure figure = 0; figure < FIGURES; figure++) {
        const double value = result->figures[figure];

        require(!(value < 0) && !isinf(value));
        require(figure_labels[figure].form != AS_SHARE || !(value > 1.000001));
    }
    for (int period = 0; period < PERIODS; period++)
        started += result->wait_by_period[period].count;
    require(started == jobs);
}

static void run_model(const struct replay_options *options, struct snug_trace *trace,
                      const struct snug_conf *conf)
{
    static struct scenario scenario;
    static struct result result;
    const uint32_t cores = options->cores_per_node ? options->cores_per_node % 16 + 1 : 4;
    struct site_node nodes[NODES] = {
        {.name = (char *)"n1",
         .cpus = cores,
         .sockets = 2,
         .memory = options->memory_per_node,
         .gres = "gpu:2"},
        {.name = (char *)"n2",
         .cpus = cores,
         .sockets = 1,
         .memory = options->memory_per_node,
         .gres = ""},
        {.name = (char *)"n3",
         .cpus = 2,
         .sockets = 2,
         .weight = 2,
         .memory = 1000,
         .gres = "gpu:3"},
    };
    const struct slurm_conf cluster = {.nodes = nodes, .node_count = NODES};

    scenario = (struct scenario){.cluster = &cluster,
                                 .reservations = 2,
                                 .conf = conf,
                                 .trace = trace,
                                 .gpu_memory = (uint32_t)options->gpu_memory,
                                 .schedules_memory = options->is_quiet,
                                 .backfill_interval = options->backfill_interval + 1};
    /* The first QOS that the trace names may preempt the second. */
    if (options->qos_count && trace->qos.count > 2 && !strchr(trace->qos.names[2], ',') &&
        strcasecmp(trace->qos.names[1], trace->qos.names[2]) != 0)
        scenario.qos[1] = (struct qos){.priority = 1, .preempts = trace->qos.names[2]};
    scenario_prepare(&scenario, &(struct snug_error){0});
    for (enum policy policy = 0; scenario.job_count && policy < POLICIES; policy++) {
        if (!options->compares[policy])
            continue;
        result = (struct result){0};
        simulate(&scenario, policy, NULL, ignore_progress, &result);
        check_figures(&result, scenario.job_count);
    }
    scenario_release(&scenario);
}

void fuzz_replay(const struct input *input)
{
    static struct replay_options options;
    struct snug_error error;

    if (!read_options(input->parts[0], &options))
        return;
    require(!options.nodes == !options.cores_per_node);

    struct snug_trace *const trace =
        parse_trace(input->parts[1], options.columns, options.delimiter);
    struct snug_conf *const conf =
        snug_conf_parse(input->parts[2], strlen(input->parts[2]), "snug.conf", &error);

    if (trace && conf)
        run_model(&options, trace, conf);
    snug_trace_free(trace);
    snug_conf_free(conf);
}
