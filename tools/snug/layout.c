/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/layout.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/decision.h"
#include "common/minmax.h"
#include "common/value.h"

enum { MOST_NODES = 1000000 };
enum format { FORMAT_TEXT, FORMAT_TORQUE, FORMAT_SBATCH, FORMAT_JSON };

struct preview {
    uint32_t tasks;
    uint32_t cores_per_node;
    uint32_t cpus_per_task;
    uint32_t style;
    uint32_t format;
    char *free_list;
    bool wants_help;
};

static const char help[] =
    "Usage: snug layout --tasks=N --cores-per-node=C [OPTION]...\n"
    "\n"
    "Shows how snug would spread a job over nodes. It needs no cluster.\n"
    "\n"
    "  -n, --tasks=N            the job's tasks\n"
    "      --cores-per-node=C   the size of a node\n"
    "      --free=F,F...        the nodes, by their free cores (default: enough idle ones)\n"
    "  -c, --cpus-per-task=N    cores for each task (default: 1)\n"
    "      --layout=STYLE       balanced (default), pack, or auto as it is under load\n"
    "      --format=FORMAT      text (default), torque, sbatch or json\n"
    "      --json               the same as --format=json\n"
    "\n"
    "Exits with 0 for a layout, 1 if the job does not fit, and 2 for a bad option.\n";

static const struct option options[] = {
    {"tasks", required_argument, NULL, 'n'},
    {"cores-per-node", required_argument, NULL, 'C'},
    {"free", required_argument, NULL, 'F'},
    {"cpus-per-task", required_argument, NULL, 'c'},
    {"layout", required_argument, NULL, 'l'},
    {"format", required_argument, NULL, 'f'},
    {"json", no_argument, NULL, 'j'},
    {"help", no_argument, NULL, 'h'},
    {0},
};

static bool read_option(int option, struct preview *preview, struct snug_error *error)
{
    static const char *const styles[] = {"balanced", "pack", "auto", NULL};
    static const char *const formats[] = {"text", "torque", "sbatch", "json", NULL};

    switch (option) {
    case 'n':
        return snug_parse_count(optarg, 1, INT32_MAX, &preview->tasks, error) ||
               snug_fail_within(error, "--tasks");
    case 'C':
        return snug_parse_count(optarg, 1, SNUG_MOST_ROOM, &preview->cores_per_node, error) ||
               snug_fail_within(error, "--cores-per-node");
    case 'c':
        return snug_parse_count(optarg, 1, SNUG_MOST_ROOM, &preview->cpus_per_task, error) ||
               snug_fail_within(error, "--cpus-per-task");
    case 'l':
        return snug_parse_choice(optarg, styles, &preview->style, error) ||
               snug_fail_within(error, "--layout");
    case 'f':
        return snug_parse_choice(optarg, formats, &preview->format, error) ||
               snug_fail_within(error, "--format");
    case 'F':
        preview->free_list = optarg;
        return true;
    case 'j':
        preview->format = FORMAT_JSON;
        return true;
    case 'h':
        preview->wants_help = true;
        return true;
    default:
        return snug_fail(error, "see `snug layout --help`");
    }
}

static size_t count_nodes(const struct preview *preview)
{
    size_t count = 1;

    if (!preview->free_list)
        return snug_divide_up(preview->tasks, preview->cores_per_node / preview->cpus_per_task);
    for (const char *cursor = preview->free_list; *cursor; cursor++)
        count += *cursor == ',';
    return count;
}

static bool describe_nodes(const struct preview *preview, struct snug_node *nodes, size_t count,
                           struct snug_error *error)
{
    char *rest = preview->free_list;

    for (uint32_t i = 0; i < count; i++) {
        uint32_t cores = preview->cores_per_node;

        if (rest &&
            !snug_parse_count(strsep(&rest, ","), 0, preview->cores_per_node, &cores, error))
            return snug_fail_within(error, "--free");
        nodes[i] = (struct snug_node){.id = i,
                                      .room = cores / preview->cpus_per_task,
                                      .free_cpus = cores,
                                      .is_empty = cores == preview->cores_per_node};
    }
    return true;
}

static json_t *as_json(const struct preview *preview, const struct snug_layout *layout)
{
    json_t *const split = json_array();
    json_t *const node_indexes = json_array();

    for (uint32_t i = 0; i < layout->count; i++) {
        json_array_append_new(split, json_integer(layout->shares[i].tasks));
        json_array_append_new(node_indexes, json_integer(layout->shares[i].id));
    }
    return json_pack("{s:I, s:I, s:I, s:o, s:o, s:s}", "tasks", (json_int_t)preview->tasks,
                     "cpus_per_task", (json_int_t)preview->cpus_per_task, "nodes",
                     (json_int_t)layout->count, "split", split, "node_indexes", node_indexes,
                     "reason", layout->reason);
}

static void print_sbatch(const struct preview *preview, const struct snug_layout *layout)
{
    const uint32_t largest = layout->shares[0].tasks;

    printf("--nodes=%u --ntasks=%u", layout->count, preview->tasks);
    /* For an uneven split, Slurm 22.05 would round the task count up to fill every node. */
    if (layout->shares[layout->count - 1].tasks == largest)
        printf(" --ntasks-per-node=%u", largest);
    if (preview->cpus_per_task > 1)
        printf(" --cpus-per-task=%u", preview->cpus_per_task);
    putchar('\n');
}

static enum exit_code print_layout(const struct preview *preview, const struct snug_layout *layout)
{
    char line[SNUG_DECISION_SIZE];
    struct snug_text text = snug_text_over(line, sizeof(line));

    switch (preview->format) {
    case FORMAT_JSON:
        return print_json(as_json(preview, layout));
    case FORMAT_TORQUE:
        printf("nodes=%u:ppn=%u\n", layout->count,
               layout->shares[0].tasks * preview->cpus_per_task);
        break;
    case FORMAT_SBATCH:
        print_sbatch(preview, layout);
        break;
    default:
        snug_say_layout(&text, layout);
        puts(line + strlen(" "));
    }
    return EXIT_DONE;
}

static enum exit_code plan_on(const struct preview *preview, struct snug_node *nodes, size_t count)
{
    static const enum snug_style styles[] = {SNUG_STYLE_BALANCED, SNUG_STYLE_PACK, SNUG_STYLE_AUTO};
    const struct snug_request request = {.tasks = preview->tasks, .style = styles[preview->style]};
    struct snug_layout layout;
    struct snug_error error;
    unsigned long long room = 0;

    if (!describe_nodes(preview, nodes, count, &error))
        return command_misused("%s", error.text);

    const enum snug_outcome outcome = snug_layout_plan(&request, nodes, count, NULL, &layout);

    if (outcome == SNUG_OUT_OF_MEMORY)
        return command_failed("out of memory");
    if (outcome == SNUG_DOES_NOT_FIT) {
        for (size_t i = 0; i < count; i++)
            room += nodes[i].room;
        return command_failed("the job does not fit: it has %u task%s, and there is room for %llu",
                              preview->tasks, snug_plural(preview->tasks), room);
    }

    const enum exit_code code = print_layout(preview, &layout);

    snug_layout_release(&layout);
    return code;
}

static enum exit_code run(int argc, char **argv)
{
    struct preview preview = {.cpus_per_task = 1};
    struct snug_error error;

    for (int option; (option = getopt_long(argc, argv, "n:c:h", options, NULL)) != -1;) {
        if (!read_option(option, &preview, &error))
            return command_misused("%s", error.text);
    }
    if (preview.wants_help) {
        fputs(help, stdout);
        return EXIT_DONE;
    }
    if (optind < argc)
        return command_misused("unexpected argument %s", snug_quote(argv[optind]).text);
    if (!preview.tasks || !preview.cores_per_node)
        return command_misused("give --tasks and --cores-per-node; see `snug layout --help`");
    if (preview.cpus_per_task > preview.cores_per_node)
        return command_failed("a task of %u cores does not fit on a node of %u",
                              preview.cpus_per_task, preview.cores_per_node);

    const size_t count = count_nodes(&preview);

    if (count > MOST_NODES)
        return command_failed("that is %zu nodes, and the limit is %d", count, MOST_NODES);

    struct snug_node *const nodes = calloc(count, sizeof(*nodes));
    const enum exit_code code =
        nodes ? plan_on(&preview, nodes, count) : command_failed("out of memory");

    free(nodes);
    return code;
}

const struct command layout_command = {"layout", "preview a job's layout", run};
