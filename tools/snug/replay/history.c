/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/replay/history.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/array.h"
#include "common/conf/store.h"
#include "common/text.h"
#include "tools/snug/lines.h"
#include "tools/snug/replay/qos_file.h"
#include "tools/snug/replay/table.h"

/* Only --duplicates gives the earlier runs of a requeued job, and only steps give NTasks. */
#define LAST_MONTH                                                      \
    "sacct --allusers --duplicates --parsable2 --starttime=now-30days " \
    "--format=" SACCT_FORMAT

enum { SLURMS_BACKFILL_INTERVAL = 30 };

const char *history_name(const struct history *history)
{
    return history->options.trace ? history->options.trace : "sacct's last 30 days";
}

static void make_uniform_cluster(struct history *history)
{
    const struct replay_options *const options = &history->options;
    struct slurm_conf *const cluster = &history->cluster;

    snprintf(history->gres, sizeof(history->gres), "gpu:%u", options->gpus_per_node);
    cluster->nodes = snug_allocate(options->nodes, sizeof(*cluster->nodes));
    while (cluster->node_count < options->nodes) {
        char name[32];

        snprintf(name, sizeof(name), "n%zu", cluster->node_count + 1);
        cluster->nodes[cluster->node_count++] = (struct site_node){
            .name = snug_duplicate(name),
            .cpus = options->cores_per_node,
            .sockets = options->sockets_per_node,
            .weight = 1,
            .memory = options->memory_per_node,
            .features = "",
            .gres = history->gres,
            .host = snug_duplicate(name),
        };
    }
}

static bool load_cluster(struct history *history, struct snug_error *error)
{
    const char *const path =
        history->options.slurm_conf ? history->options.slurm_conf : slurm_conf_find();

    if (history->options.nodes) {
        make_uniform_cluster(history);
        return true;
    }
    if (!path)
        return snug_fail(error, "there is no slurm.conf here; give --slurm-conf, or --nodes and "
                                "--cores-per-node");
    if (!slurm_conf_read(path, &history->cluster, error))
        return false;
    path_beside(path, "snug.conf", history->conf_beside, sizeof(history->conf_beside));
    if (!history->options.conf && access(history->conf_beside, F_OK) == 0)
        history->options.conf = history->conf_beside;
    return history->cluster.node_count > 0 ||
           snug_fail(error, "%s has no NodeName= line; give --nodes and --cores-per-node",
                     shown(path).text);
}

static uint32_t backfill_interval(const struct history *history)
{
    const char *const setting =
        strcasestr(slurm_conf_get(&history->cluster, "SchedulerParameters").value, "bf_interval=");
    const long seconds = setting ? strtol(strchr(setting, '=') + 1, NULL, 10) : 0;

    if (history->options.backfill_interval)
        return history->options.backfill_interval;
    return seconds > 0 && seconds <= INT32_MAX ? (uint32_t)seconds : SLURMS_BACKFILL_INTERVAL;
}

static bool take_line(void *context, char *line, size_t number, struct snug_error *error)
{
    return snug_trace_read(context, line, number, error);
}

static bool takes_parts(const void *context, const char *line)
{
    return snug_trace_takes_parts(context, line);
}

static bool read_trace(struct history *history, struct snug_error *error)
{
    const char *const path = history->options.trace;
    struct snug_trace *const trace = history->scenario.trace;

    snug_trace_set_date_format(trace, history->options.date_format);
    if (path && !read_long_lines(path, take_line, takes_parts, trace, error))
        return false;
    if (!path && !read_slurm_command(LAST_MONTH, history->cluster.path, take_line, trace, error))
        return snug_fail_within(error, "no file of jobs is named, and accounting cannot be read");
    return snug_trace_finish(trace, error) ||
           snug_fail_within(error, "%s:%zu", shown(history_name(history)).text, trace->faulty_line);
}

/* A misspelt name would silently change the result. */
static bool check_qos_name(const struct snug_trace *trace, const char *name, size_t length,
                           struct snug_error *error)
{
    char known[400];
    struct snug_text list = snug_text_over(known, sizeof(known));

    for (uint32_t i = 1; i < trace->qos.count; i++) {
        if (strlen(trace->qos.names[i]) == length &&
            !strncasecmp(trace->qos.names[i], name, length))
            return true;
        snug_text_add(&list, "%s%s", i > 1 ? ", " : "", shown(trace->qos.names[i]).text);
    }
    return snug_fail(error, "--qos: the trace has no QOS \"%.*s\"; it has %s", (int)length,
                     shown(name).text, *known ? known : "none");
}

static bool apply_qos_options(struct history *history, struct snug_error *error)
{
    struct scenario *const scenario = &history->scenario;
    const struct snug_trace_names *const names = &scenario->trace->qos;

    for (size_t i = 0; i < history->options.qos_count; i++) {
        const struct qos_option *const option = &history->options.qos[i];

        if (!check_qos_name(scenario->trace, option->name, strlen(option->name), error))
            return false;
        for (const char *victim = option->qos.preempts; victim && *victim;
             victim += strcspn(victim, ",") + (strchr(victim, ',') != NULL)) {
            if (!check_qos_name(scenario->trace, victim, strcspn(victim, ","), error))
                return false;
        }
        for (uint32_t qos = 1; qos < names->count; qos++) {
            if (strcasecmp(names->names[qos], option->name) == 0)
                scenario->qos[qos] = option->qos;
        }
    }
    return true;
}

static bool has_several_qos(const struct snug_trace *trace)
{
    for (size_t i = 1; i < trace->job_count; i++) {
        if (trace->jobs[i].qos != trace->jobs[0].qos)
            return true;
    }
    return false;
}

/* Only snug's policy preempts, so without it there is nothing to warn of. */
static bool find_qos(struct history *history, struct snug_error *error)
{
    struct scenario *const scenario = &history->scenario;
    const bool has_slurmdbd =
        strcasestr(slurm_conf_get(&history->cluster, "AccountingStorageType").value, "slurmdbd");
    struct snug_error cause = {"slurmdbd is not in use here"};

    scenario->qos_are_read = !history->options.qos_count;
    if (history->options.qos_file)
        return read_qos_file(history->options.qos_file, scenario, error);
    if (history->options.qos_count || !has_several_qos(scenario->trace) ||
        (has_slurmdbd && read_qos_file(NULL, scenario, &cause)))
        return true;
    if (history->options.compares[POLICY_SNUG])
        fprintf(stderr,
                "snug: warning: the QOS of the trace are taken to be equal, so no job is "
                "suspended: %s. Give --qos-file or --qos\n",
                cause.text);
    return true;
}

/* Slurm makes up to 500. A replay's time grows with the square of their number. */
static uint32_t affordable_reservations(const struct scenario *scenario)
{
    return (uint32_t)fmin(500, ceil(2000 / sqrt((double)scenario->job_count)));
}

static enum exit_code load(struct history *history)
{
    const struct replay_options *const options = &history->options;
    struct scenario *const scenario = &history->scenario;
    struct snug_error error;

    if (!(scenario->trace = snug_trace_create(options->columns, options->delimiter, &error)))
        return command_misused("--columns: %s", error.text);
    if (!load_cluster(history, &error) ||
        !(history->conf = options->conf ? snug_conf_read(options->conf, &error)
                                        : snug_conf_parse("", 0, "", &error)) ||
        !read_trace(history, &error))
        return command_failed("%s", error.text);
    if (!apply_qos_options(history, &error))
        return command_misused("%s", error.text);
    scenario->cluster = &history->cluster;
    if (!scenario_read_site(scenario, options->boot_time, &error) || !find_qos(history, &error))
        return command_failed("%s", error.text);
    scenario->conf = history->conf;
    scenario->gpu_memory = (uint32_t)options->gpu_memory;
    scenario->assumes_mpi = options->assumes_mpi;
    scenario->schedules_memory =
        strcasestr(slurm_conf_get(&history->cluster, "SelectTypeParameters").value, "_Memory");
    scenario->gives_whole_nodes =
        strcasestr(slurm_conf_get(&history->cluster, "SelectType").value, "linear");
    scenario->prefers_busy_nodes =
        strcasestr(slurm_conf_get(&history->cluster, "SchedulerParameters").value, "bf_busy_nodes");
    scenario->backfill_interval = backfill_interval(history);
    if (!scenario_prepare(scenario, &error))
        return command_misused("--qos: %s", error.text);
    if (scenario->preempts && options->nodes && !options->memory_per_node)
        return command_misused("give --memory-per-node too: suspension has a memory budget");
    if (scenario->job_count > 0) {
        scenario->has_given_reservations = options->reservations;
        scenario->reservations =
            options->reservations ? options->reservations : affordable_reservations(scenario);
        return EXIT_DONE;
    }
    command_failed("%s has no job that can be replayed", shown(history_name(history)).text);
    print_remarks(stderr, "", scenario->trace);
    return EXIT_FAILED;
}

enum exit_code with_history(int argc, char **argv, const struct replay_usage *usage,
                            enum exit_code (*use)(struct history *history))
{
    struct history *const history = snug_allocate(1, sizeof(*history));
    struct snug_error error;
    enum exit_code code = EXIT_DONE;

    if (!read_replay_options(argc, argv, usage, &history->options, &error))
        code = command_misused("%s", error.text);
    else if (history->options.wants_help)
        print_replay_help(usage);
    else if ((code = load(history)) == EXIT_DONE)
        code = use(history);
    scenario_release(&history->scenario);
    snug_trace_free(history->scenario.trace);
    snug_conf_free(history->conf);
    slurm_conf_release(&history->cluster);
    free(history);
    return code;
}

static bool is_same_file(const char *first, const char *second)
{
    struct stat a;
    struct stat b;

    return first && second && stat(first, &a) == 0 && stat(second, &b) == 0 &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

enum exit_code open_page(const struct history *history, FILE **page)
{
    const struct replay_options *const options = &history->options;
    const char *const inputs[] = {options->trace, options->conf, options->qos_file,
                                  history->cluster.path};

    for (size_t i = 0; i < sizeof(inputs) / sizeof(inputs[0]); i++) {
        if (is_same_file(options->html, inputs[i]))
            return command_misused("--html: the page would overwrite %s",
                                   shown(options->html).text);
    }
    *page = options->html ? fopen(options->html, "we") : NULL;
    return *page || !options->html
               ? EXIT_DONE
               : command_failed("%s: %s", shown(options->html).text, strerror(errno));
}

enum exit_code close_page(const struct history *history, FILE *page, enum exit_code code)
{
    const bool has_failed = page && ferror(page);

    if (page && (fclose(page) != 0 || has_failed))
        return command_failed("%s: %s", shown(history->options.html).text, strerror(errno));
    return code;
}
