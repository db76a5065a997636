/* SPDX-License-Identifier: GPL-2.0-or-later */
/* `snug bind`: the SPANK plugin's plan for a machine, without a cluster. */
#include "tools/snug/bind.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/bind/gpus.h"
#include "common/bind/machine.h"
#include "common/bind/sets.h"
#include "common/text.h"
#include "common/value.h"
#include "tools/snug/draw.h"

static const char usage[] =
    "Usage: snug bind --tasks=N [OPTION]...\n"
    "Shows where a step's tasks would run on one host.\n\n"
    "  --tasks=N             tasks on the host\n"
    "  --topology=FILE       the host, from `lstopo --of xml` (default: this one)\n"
    "  --cpus=LIST           the step's CPUs as the kernel numbers them, such as 0-3,36-39\n"
    "                        (default: all that are allowed)\n"
    "  --bind=STRATEGY       auto (default), spread, linear[:N], striding:N:STEP,\n"
    "                        explicit:S,C[:S,C...] or none\n"
    "  --cpus-per-task=N     as for srun\n"
    "  --threads-per-core=N  as for srun; 1 is --hint=nomultithread\n"
    "  --threads=N           the tasks' OMP_NUM_THREADS\n"
    "  --gpus=LIST           the step's GPUs, which its tasks share out in order\n"
    "  --draw                also draw sockets, NUMA nodes and cores with their tasks\n"
    "  --json                print JSON\n";

struct arguments {
    const char *topology;
    struct snug_strategy strategy;
    struct snug_bind_request request;
    hwloc_cpuset_t cpus;
    snug_gpu_set gpus;
    bool draw;
    bool json;
    bool help;
};

static const struct option options[] = {
    {"topology", required_argument, NULL, 't'},
    {"tasks", required_argument, NULL, 'n'},
    {"cpus", required_argument, NULL, 'C'},
    {"bind", required_argument, NULL, 'b'},
    {"cpus-per-task", required_argument, NULL, 'c'},
    {"threads-per-core", required_argument, NULL, 'T'},
    {"threads", required_argument, NULL, 'O'},
    {"gpus", required_argument, NULL, 'G'},
    {"draw", no_argument, NULL, 'd'},
    {"json", no_argument, NULL, 'j'},
    {"help", no_argument, NULL, 'h'},
    {0},
};

static bool take_option(int option, struct arguments *arguments, struct snug_error *error)
{
    switch (option) {
    case 'n':
        return snug_parse_count(optarg, 1, SNUG_MOST_TASKS, &arguments->request.tasks, error);
    case 'c':
        return snug_parse_count(optarg, 1, UINT16_MAX, &arguments->request.cpus_per_task, error);
    case 'T':
        return snug_parse_count(optarg, 1, UINT16_MAX, &arguments->request.threads_per_core, error);
    case 'O':
        return snug_parse_count(optarg, 1, UINT16_MAX, &arguments->request.threads, error);
    case 'b':
        return snug_parse_strategy(optarg, &arguments->strategy, error);
    case 'G':
        return snug_parse_gpus(optarg, &arguments->gpus, error);
    case 'C':
        hwloc_bitmap_free(arguments->cpus);
        arguments->cpus = snug_parse_set(optarg, error);
        return arguments->cpus != NULL;
    case 't':
        arguments->topology = optarg;
        return true;
    default:
        arguments->draw |= option == 'd';
        arguments->json |= option == 'j';
        arguments->help |= option == 'h';
        return true;
    }
}

static enum exit_code read_arguments(int argc, char **argv, struct arguments *arguments)
{
    struct snug_error error;

    for (int option, index = 0; (option = getopt_long(argc, argv, "h", options, &index)) != -1;) {
        if (option == '?')
            return command_misused("see `snug bind --help`");
        if (!take_option(option, arguments, &error))
            return command_misused("--%s: %s", options[index].name, error.text);
    }
    if (arguments->help)
        return EXIT_DONE;
    if (optind < argc)
        return command_misused("unexpected argument %s; see `snug bind --help`",
                               snug_quote(argv[optind]).text);
    if (arguments->request.tasks == 0)
        return command_misused("give --tasks=N; see `snug bind --help`");
    if (arguments->draw && arguments->json)
        return command_misused("give either --draw or --json");
    return EXIT_DONE;
}

static bool follow_gpus(struct snug_plan *plan, hwloc_topology_t machine, snug_gpu_set gpus,
                        struct snug_error *error)
{
    snug_gpu_set *const visible = snug_allocate(plan->tasks, sizeof(*visible));

    for (uint32_t task = 0; task < plan->tasks; task++)
        visible[task] = gpus;

    const bool is_done = snug_plan_follow_gpus(plan, machine, visible, error);

    free(visible);
    return is_done;
}

static struct snug_set_text gpus_of(const struct snug_plan *plan, snug_gpu_set gpus, uint32_t task)
{
    return snug_format_gpus(snug_part_of_gpus(gpus, plan->tasks, task));
}

static json_t *plan_as_json(const struct snug_plan *plan, snug_gpu_set gpus)
{
    json_t *const tasks = json_array();

    for (uint32_t task = 0; task < plan->tasks; task++) {
        const struct snug_task_share *const share = &plan->shares[task];

        if (json_array_append_new(
                tasks, json_pack("{s:i, s:s, s:s, s:i, s:s*}", "task", (int)task, "cpus",
                                 snug_format_set(share->cpus).text, "mems",
                                 snug_format_set(share->mems).text, "threads", (int)share->threads,
                                 "gpus", gpus ? gpus_of(plan, gpus, task).text : NULL)) != 0) {
            json_decref(tasks);
            return NULL;
        }
    }
    return json_pack("{s:o}", "tasks", tasks);
}

static enum exit_code show(const struct arguments *arguments, hwloc_topology_t machine,
                           const struct snug_plan *plan)
{
    if (arguments->json)
        return print_json(plan_as_json(plan, arguments->gpus));
    for (uint32_t task = 0; task < plan->tasks; task++) {
        const struct snug_task_share *const share = &plan->shares[task];

        printf("task=%u cpus=%s mems=%s threads=%u", task, snug_format_set(share->cpus).text,
               snug_format_set(share->mems).text, share->threads);
        if (arguments->gpus)
            printf(" gpus=%s", gpus_of(plan, arguments->gpus, task).text);
        putchar('\n');
    }
    if (arguments->draw)
        draw_plan(machine, arguments->request.cpus, plan);
    return EXIT_DONE;
}

static enum exit_code plan_and_show(struct arguments *arguments)
{
    struct snug_error error;
    hwloc_topology_t machine = arguments->topology
                                   ? snug_load_machine_file(arguments->topology, &error)
                                   : snug_load_machine(NULL, arguments->gpus != 0, &error);

    if (!machine)
        return command_failed("%s", error.text);
    arguments->request.strategy = &arguments->strategy;
    arguments->request.cpus =
        arguments->cpus ? arguments->cpus : hwloc_topology_get_allowed_cpuset(machine);

    struct snug_plan *const plan = snug_plan_create(machine, &arguments->request, &error);
    const bool gpus_matter = arguments->gpus && snug_follows_hardware(&arguments->strategy);
    const enum exit_code code =
        plan && (!gpus_matter || follow_gpus(plan, machine, arguments->gpus, &error))
            ? show(arguments, machine, plan)
            : command_failed("%s", error.text);

    snug_plan_destroy(plan);
    hwloc_topology_destroy(machine);
    return code;
}

static enum exit_code run(int argc, char **argv)
{
    struct arguments arguments = {.strategy.kind = SNUG_BIND_AUTO};
    enum exit_code code = read_arguments(argc, argv, &arguments);

    if (code == EXIT_DONE && arguments.help)
        fputs(usage, stdout);
    else if (code == EXIT_DONE)
        code = plan_and_show(&arguments);
    hwloc_bitmap_free(arguments.cpus);
    return code;
}

const struct command bind_command = {"bind", "show where a step's tasks would run on a host", run};
