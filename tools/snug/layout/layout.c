/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The command line of `snug layout`. */
#include "tools/snug/layout/layout.h"

#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>

#include "common/minmax.h"
#include "common/place/cores.h"
#include "common/text.h"
#include "common/value.h"
#include "tools/snug/layout/live.h"
#include "tools/snug/layout/print.h"

enum { MOST_NODES = 1000000 };

struct arguments {
    uint32_t tasks;
    uint32_t nodes;
    uint32_t cpus_per_task;
    uint32_t gpus;
    uint32_t gpus_on_each_node;
    uint32_t gpus_per_task;
    struct free_on_node size;
    uint32_t style;
    uint32_t format;
    char *free_cores;
    char *free_gpus;
    const char *partition;
    bool is_live;
    bool has_style;
    bool wants_help;
};

static const char help[] =
    "Usage: snug layout --tasks=N --cores-per-node=C [OPTION]...\n"
    "   or: snug layout --tasks=N --live [OPTION]...\n"
    "\n"
    "Shows how snug would spread a job over nodes. Only --live needs a cluster.\n"
    "\n"
    "  -n, --tasks=N            the job's tasks\n"
    "  -N, --nodes=N            its nodes (default: the fewest)\n"
    "  -c, --cpus-per-task=N    cores for each task (default: 1)\n"
    "      --gres=gpu:N         its GPUs on each node,\n"
    "      --gpus-per-task=N    or for each task,\n"
    "      --gpus=N             or in all\n"
    "      --cores-per-node=C   the size of a node\n"
    "      --gpus-per-node=G    and the GPUs that it has\n"
    "      --free=F,F...        the nodes, by their free cores (default: enough idle ones)\n"
    "      --free-gpus=F,F...   and their free GPUs (default: all)\n"
    "      --live               or take the nodes and Layout from the running cluster,\n"
    "  -p, --partition=NAME     and from this partition of it (default: its default)\n"
    "      --layout=STYLE       balanced (default), pack, or auto as on a busy partition\n"
    "      --format=FORMAT      text (default), torque, sbatch or json\n"
    "      --json               the same as --format=json\n"
    "\n"
    "Exits with 0 for a layout, 1 if the job does not fit, and 2 for a bad option.\n";

static const struct option options[] = {
    {"tasks", required_argument, NULL, 'n'},
    {"nodes", required_argument, NULL, 'N'},
    {"cpus-per-task", required_argument, NULL, 'c'},
    {"gres", required_argument, NULL, 'r'},
    {"gpus-per-task", required_argument, NULL, 't'},
    {"gpus", required_argument, NULL, 'g'},
    {"cores-per-node", required_argument, NULL, 'C'},
    {"gpus-per-node", required_argument, NULL, 'G'},
    {"free", required_argument, NULL, 'F'},
    {"free-gpus", required_argument, NULL, 'P'},
    {"live", no_argument, NULL, 'L'},
    {"partition", required_argument, NULL, 'p'},
    {"layout", required_argument, NULL, 'l'},
    {"format", required_argument, NULL, 'f'},
    {"json", no_argument, NULL, 'j'},
    {"help", no_argument, NULL, 'h'},
    {0},
};

static bool read_value(int option, struct arguments *arguments, struct snug_error *error)
{
    static const char *const styles[] = {"balanced", "pack", "auto", NULL};
    static const char *const formats[] = {"text", "torque", "sbatch", "json", NULL};

    switch (option) {
    case 'n':
        return snug_parse_count(optarg, 1, INT32_MAX, &arguments->tasks, error);
    case 'N':
        return snug_parse_count(optarg, 1, MOST_NODES, &arguments->nodes, error);
    case 'c':
        return snug_parse_count(optarg, 1, SNUG_MOST_ROOM, &arguments->cpus_per_task, error);
    case 'r':
        if (strncmp(optarg, "gpu:", strlen("gpu:")) != 0)
            return snug_fail(error, "%s is not like gpu:2", snug_quote(optarg).text);
        return snug_parse_count(optarg + strlen("gpu:"), 1, SNUG_MOST_GPUS,
                                &arguments->gpus_on_each_node, error);
    case 't':
        return snug_parse_count(optarg, 1, SNUG_MOST_GPUS, &arguments->gpus_per_task, error);
    case 'g':
        return snug_parse_count(optarg, 1, INT32_MAX, &arguments->gpus, error);
    case 'C':
        return snug_parse_count(optarg, 1, SNUG_MOST_ROOM, &arguments->size.cores, error);
    case 'G':
        return snug_parse_count(optarg, 0, SNUG_MOST_GPUS, &arguments->size.gpus, error);
    case 'l':
        arguments->has_style = true;
        return snug_parse_choice(optarg, styles, &arguments->style, error);
    case 'f':
        return snug_parse_choice(optarg, formats, &arguments->format, error);
    case 'F':
        arguments->free_cores = optarg;
        break;
    case 'P':
        arguments->free_gpus = optarg;
        break;
    case 'p':
    case 'L':
        arguments->is_live = true;
        arguments->partition = option == 'p' ? optarg : arguments->partition;
        break;
    case 'j':
        arguments->format = FORMAT_JSON;
        break;
    default:
        arguments->wants_help = true;
    }
    return true;
}

static const char *name_of(int option)
{
    const struct option *known = options;

    while (known->val != option)
        known++;
    return known->name;
}

static struct snug_job_shape shape_of(const struct arguments *arguments,
                                      const struct live_policy *policy)
{
    static const enum snug_style styles[] = {SNUG_STYLE_BALANCED, SNUG_STYLE_PACK, SNUG_STYLE_AUTO};
    struct snug_job_shape shape = {
        .demand = {.cpus_per_task = arguments->cpus_per_task,
                   .gres_is_gpu =
                       arguments->gpus || arguments->gpus_on_each_node || arguments->gpus_per_task,
                   .gres_per_node = arguments->gpus_on_each_node,
                   .gres_per_task = arguments->gpus_per_task,
                   .gres_per_job = arguments->gpus,
                   .job_tasks = arguments->tasks},
        .request = {.tasks = arguments->tasks,
                    .min_nodes = arguments->nodes,
                    .max_nodes = arguments->nodes,
                    .style = arguments->has_style ? styles[arguments->style] : policy->style},
    };

    shape.request.style = snug_style_in(&shape, policy->around);
    return shape;
}

static size_t count_items(const char *list)
{
    size_t count = 1;

    for (; *list; list++)
        count += *list == ',';
    return count;
}

static size_t count_nodes(const struct arguments *arguments)
{
    const struct free_on_node size = arguments->size;
    uint32_t room = size.cores / arguments->cpus_per_task;

    if (arguments->free_cores || arguments->free_gpus)
        return count_items(arguments->free_cores ? arguments->free_cores : arguments->free_gpus);
    if (arguments->gpus_per_task)
        room = snug_min(room, size.gpus / arguments->gpus_per_task);
    return snug_max(snug_max(snug_divide_up(arguments->tasks, snug_max(room, 1)), arguments->nodes),
                    snug_divide_up(arguments->gpus, snug_max(size.gpus, 1)));
}

static bool read_nodes(struct arguments *arguments, struct preview *preview,
                       struct snug_error *error)
{
    const struct free_on_node size = arguments->size;

    if (arguments->free_gpus && count_items(arguments->free_gpus) != preview->node_count)
        return snug_fail(error, "--free and --free-gpus must list the same nodes");
    preview->nodes = snug_allocate(preview->node_count, sizeof(*preview->nodes));
    for (uint32_t i = 0; i < preview->node_count; i++) {
        struct free_on_node *const node = &preview->nodes[i].free;

        *node = preview->nodes[i].size = size;
        if (arguments->free_cores && !snug_parse_count(strsep(&arguments->free_cores, ","), 0,
                                                       size.cores, &node->cores, error))
            return snug_fail_within(error, "--free");
        if (arguments->free_gpus &&
            !snug_parse_count(strsep(&arguments->free_gpus, ","), 0, size.gpus, &node->gpus, error))
            return snug_fail_within(error, "--free-gpus");
    }
    return true;
}

static enum exit_code plan_and_print(struct arguments *arguments, struct preview *preview)
{
    const uint32_t tasks = arguments->tasks;
    struct snug_error error;
    struct live_policy policy = {.style = SNUG_STYLE_BALANCED};

    if (arguments->is_live && !read_live_nodes(arguments->partition, preview, &policy, &error))
        return command_failed("%s", error.text);
    if (!arguments->is_live && !read_nodes(arguments, preview, &error))
        return command_misused("%s", error.text);
    preview->shape = shape_of(arguments, &policy);
    if (preview_plan(preview))
        return print_layout(preview, arguments->format);
    if (preview->room >= tasks)
        return command_failed("the job does not fit: its tasks have room, but not with its number "
                              "of %s",
                              arguments->gpus ? "GPUs or nodes" : "nodes");
    return command_failed("the job does not fit: it has %u task%s, and there is room for %" PRIu64,
                          tasks, snug_plural(tasks), preview->room);
}

static enum exit_code run(int argc, char **argv)
{
    struct arguments arguments = {.cpus_per_task = 1};
    struct snug_error error;

    for (int option; (option = getopt_long(argc, argv, "n:N:c:p:h", options, NULL)) != -1;) {
        if (option == '?')
            return command_misused("see `snug layout --help`");
        if (!read_value(option, &arguments, &error))
            return command_misused("--%s: %s", name_of(option), error.text);
    }
    if (arguments.wants_help) {
        fputs(help, stdout);
        return EXIT_DONE;
    }

    const int gpu_requests =
        (arguments.gpus > 0) + (arguments.gpus_on_each_node > 0) + (arguments.gpus_per_task > 0);

    if (optind < argc)
        return command_misused("unexpected argument %s", snug_quote(argv[optind]).text);
    if (arguments.is_live && (arguments.size.cores || arguments.size.gpus || arguments.free_cores ||
                              arguments.free_gpus))
        return command_misused("with --live or --partition, the cluster describes the nodes");
    if (!arguments.tasks || (!arguments.size.cores && !arguments.is_live))
        return command_misused("give --tasks and --cores-per-node; see `snug layout --help`");
    if (gpu_requests > 1)
        return command_misused("give only one of --gres, --gpus and --gpus-per-task");
    if (gpu_requests && !arguments.size.gpus && !arguments.is_live)
        return command_misused("give --gpus-per-node too, for the GPUs that a node has");
    if (arguments.cpus_per_task > arguments.size.cores && !arguments.is_live)
        return command_failed("a task of %u cores does not fit on a node of %u",
                              arguments.cpus_per_task, arguments.size.cores);

    const size_t count = arguments.is_live ? 0 : count_nodes(&arguments);

    if (count > MOST_NODES)
        return command_failed("that is %zu nodes, and the limit is %d", count, MOST_NODES);

    struct preview preview = {.node_count = (uint32_t)count};
    const enum exit_code code = plan_and_print(&arguments, &preview);

    preview_release(&preview);
    return code;
}

const struct command layout_command = {"layout", "preview a job's layout", run};
