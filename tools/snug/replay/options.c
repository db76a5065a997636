/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/replay/options.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "common/names.h"
#include "common/place/cores.h"
#include "common/place/layout.h"
#include "common/text.h"

enum { USUAL_GPU_MEMORY = 20 << 10, MOST_GPU_MEMORY = 16 << 20 };

static const char shared_help[] =
    "TRACE is sacct's rows or JSON, or in Standard Workload Format, plain or gzipped; - is\n"
    "standard input. Without it, sacct is asked for the last 30 days.\n"
    "\n"
    "      --conf=FILE              the snug.conf to try (default: the one beside\n"
    "                               slurm.conf if that is read, or else snug's defaults)\n"
    "      --slurm-conf=FILE        take the cluster from here (default: Slurm's own)\n"
    "      --nodes=N                or from these: so many nodes, named n1 and on,\n"
    "      --cores-per-node=C       with so many cores each\n"
    "      --memory-per-node=SIZE   and so much memory, which SuspendMemory needs\n"
    "      --sockets-per-node=N     and so many sockets (default: 1)\n"
    "      --gpus-per-node=N        and so many GPUs (default: none)\n"
    "      --qos=NAME:PRIORITY[:VICTIM,...]\n"
    "                               a QOS or SWF queue, and those that it may preempt;\n"
    "                               repeat for each (default: what slurmdbd has)\n"
    "      --qos-file=FILE          the same, from `sacctmgr -P show qos` or its dump\n"
    "      --backfill-interval=S    in seconds (default: bf_interval, or 30)\n"
    "      --reservations=N         the waiting jobs of a partition that backfill keeps\n"
    "                               nodes for (default: 2000 over the root of the jobs)\n"
    "      --boot-time=S            the seconds in which a node powers up (default:\n"
    "                               ResumeTimeout, or 180 if that is less)\n"
    "      --gpu-memory=SIZE        what a job has in use on its GPU, which is copied\n"
    "                               under LendGPUs (default: 20G)\n"
    "      --assume-mpi             a job may be split over nodes unless the trace shows\n"
    "                               otherwise (default: only if it shows that)\n"
    "      --columns=LIST           the columns of sacct output that has no header line\n"
    "      --delimiter=CHARACTER    between sacct's columns (default: | , ; or a tab)\n"
    "      --date-format=FORMAT     as for strptime, or days for a spreadsheet's numbers\n"
    "      --html=FILE              also write a page with charts\n"
    "      --json                   print JSON\n"
    "  -q, --quiet                  show no progress\n";

void print_replay_help(const struct replay_usage *usage)
{
    printf(
        "%s%s%s\nExits with 0 for a result, 1 if a file cannot be used, and 2 for a bad option.\n",
        usage->purpose, shared_help, usage->options);
}

static const struct option known[] = {
    {"conf", required_argument, NULL, 'c'},
    {"slurm-conf", required_argument, NULL, 's'},
    {"nodes", required_argument, NULL, 'N'},
    {"cores-per-node", required_argument, NULL, 'C'},
    {"memory-per-node", required_argument, NULL, 'M'},
    {"sockets-per-node", required_argument, NULL, 'S'},
    {"gpus-per-node", required_argument, NULL, 'G'},
    {"qos", required_argument, NULL, 'Q'},
    {"qos-file", required_argument, NULL, 'F'},
    {"backfill-interval", required_argument, NULL, 'b'},
    {"reservations", required_argument, NULL, 'R'},
    {"boot-time", required_argument, NULL, 'B'},
    {"gpu-memory", required_argument, NULL, 'g'},
    {"runs", required_argument, NULL, 'r'},
    {"policies", required_argument, NULL, 'p'},
    {"assume-mpi", no_argument, NULL, 'm'},
    {"columns", required_argument, NULL, 'o'},
    {"delimiter", required_argument, NULL, 'd'},
    {"date-format", required_argument, NULL, 'D'},
    {"html", required_argument, NULL, 'H'},
    {"json", no_argument, NULL, 'j'},
    {"events", no_argument, NULL, 'e'},
    {"quiet", no_argument, NULL, 'q'},
    {"help", no_argument, NULL, 'h'},
    {0},
};

static bool read_qos(char *text, struct replay_options *options, struct snug_error *error)
{
    struct qos_option *const option = &options->qos[options->qos_count];

    if (options->qos_count == SNUG_TRACE_MOST_NAMES)
        return snug_fail(error, "more than the limit of %d", SNUG_TRACE_MOST_NAMES);
    if (!strchr(text, ':') || *text == ':')
        return snug_fail(error, "%s is not like high:100 or high:100:normal,low",
                         snug_quote(text).text);
    options->qos_count++;
    option->name = strsep(&text, ":");
    if (!snug_parse_count(strsep(&text, ":"), 0, UINT32_MAX, &option->qos.priority, error))
        return false;
    option->qos.preempts = text;
    return !text || snug_names_check(text, error);
}

static bool read_policies(char *list, bool compares[POLICIES], struct snug_error *error)
{
    memset(compares, false, POLICIES);
    for (uint32_t policy; list; compares[policy] = true) {
        if (!snug_parse_choice(strsep(&list, ","), policy_keys, &policy, error))
            return false;
    }
    return true;
}

static bool read_value(int option, struct replay_options *options, struct snug_error *error)
{
    switch (option) {
    case 'N':
        return snug_parse_count(optarg, 1, SITE_MOST_NODES, &options->nodes, error);
    case 'C':
        return snug_parse_count(optarg, 1, SNUG_MOST_ROOM, &options->cores_per_node, error);
    case 'M':
        return snug_parse_size(optarg, &options->memory_per_node, error) &&
               (options->memory_per_node <= UINT32_MAX || snug_fail(error, "that is too large"));
    case 'S':
        return snug_parse_count(optarg, 1, SNUG_MOST_ROOM, &options->sockets_per_node, error);
    case 'G':
        return snug_parse_count(optarg, 0, SNUG_MOST_GPUS, &options->gpus_per_node, error);
    case 'Q':
        return read_qos(optarg, options, error);
    case 'b':
        return snug_parse_count(optarg, 1, 86400, &options->backfill_interval, error);
    case 'R':
        return snug_parse_count(optarg, 1, 500, &options->reservations, error);
    case 'B':
        return snug_parse_count(optarg, 0, 86400, &options->boot_time, error);
    case 'g':
        return snug_parse_size(optarg, &options->gpu_memory, error) &&
               ((options->gpu_memory && options->gpu_memory <= MOST_GPU_MEMORY) ||
                snug_fail(error, "give from 1M to 16T"));
    case 'r':
        return snug_parse_count(optarg, 1, 1000, &options->runs, error);
    case 'p':
        return read_policies(optarg, options->compares, error);
    case 'd':
        options->delimiter = *optarg;
        return strlen(optarg) == 1 ||
               snug_fail(error, "%s is not one character", snug_quote(optarg).text);
    case 'c':
        options->conf = optarg;
        break;
    case 's':
        options->slurm_conf = optarg;
        break;
    case 'F':
        options->qos_file = optarg;
        break;
    case 'o':
        options->columns = optarg;
        break;
    case 'D':
        options->date_format = optarg;
        break;
    case 'H':
        options->html = optarg;
        break;
    default:
        options->assumes_mpi |= option == 'm';
        options->wants_json |= option == 'j';
        options->wants_events |= option == 'e';
        options->is_quiet |= option == 'q';
        options->wants_help |= option == 'h';
    }
    return true;
}

bool read_replay_options(int argc, char **argv, const struct replay_usage *usage,
                         struct replay_options *options, struct snug_error *error)
{
    int index = 0;

    *options = (struct replay_options){.delimiter = '|',
                                       .boot_time = SNUG_UNLIMITED,
                                       .gpu_memory = USUAL_GPU_MEMORY,
                                       .runs = 1,
                                       .compares = {true, true, true, true}};
    for (int option; (option = getopt_long(argc, argv, "qh", known, &index)) != -1;) {
        if (option == '?')
            return snug_fail(error, "see `%s --help`", argv[0]);
        if (strchr("rpe", option) && !strstr(usage->options, known[index].name))
            return snug_fail(error, "--%s is only for `snug replay`", known[index].name);
        if (!read_value(option, options, error))
            return snug_fail_within(error, "--%s", known[index].name);
    }
    if (options->wants_help)
        return true;
    if (argc - optind > 1)
        return snug_fail(error, "give one trace; see `%s --help`", argv[0]);
    options->trace = argv[optind];
    if (!options->nodes != !options->cores_per_node ||
        ((options->memory_per_node || options->sockets_per_node || options->gpus_per_node) &&
         !options->nodes))
        return snug_fail(error, "give both --nodes and --cores-per-node");
    if (options->sockets_per_node && options->cores_per_node % options->sockets_per_node)
        return snug_fail(error, "--cores-per-node must be a multiple of --sockets-per-node");
    if (options->wants_events && (options->wants_json || options->html))
        return snug_fail(error, "--events goes with neither --json nor --html");
    if (options->nodes && options->slurm_conf)
        return snug_fail(error, "give either --nodes or --slurm-conf");
    if (options->qos_file && options->qos_count)
        return snug_fail(error, "give either --qos or --qos-file");
    return true;
}
