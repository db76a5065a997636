/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/replay/replay.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/array.h"
#include "common/conf/store.h"
#include "common/text.h"
#include "tools/snug/lines.h"
#include "tools/snug/replay/options.h"
#include "tools/snug/replay/page.h"
#include "tools/snug/replay/qos_file.h"
#include "tools/snug/replay/runs.h"
#include "tools/snug/replay/simulate.h"
#include "tools/snug/replay/table.h"

enum { SLURMS_BACKFILL_INTERVAL = 30 };

struct replay {
    struct replay_options options;
    struct slurm_conf cluster;
    struct snug_conf *conf;
    char conf_beside[PATH_MAX];
    char gres[16]; /* of the nodes that options describe */
    struct scenario scenario;
    struct result results[POLICIES];
};

static void make_uniform_cluster(struct replay *replay)
{
    const struct replay_options *const options = &replay->options;
    struct slurm_conf *const cluster = &replay->cluster;

    snprintf(replay->gres, sizeof(replay->gres), "gpu:%u", options->gpus_per_node);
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
            .gres = replay->gres,
            .host = snug_duplicate(name),
        };
    }
}

static bool load_cluster(struct replay *replay, struct snug_error *error)
{
    const char *const path =
        replay->options.slurm_conf ? replay->options.slurm_conf : slurm_conf_find();

    if (replay->options.nodes) {
        make_uniform_cluster(replay);
        return true;
    }
    if (!path)
        return snug_fail(error, "there is no slurm.conf here; give --slurm-conf, or --nodes and "
                                "--cores-per-node");
    if (!slurm_conf_read(path, &replay->cluster, error))
        return false;
    path_beside(path, "snug.conf", replay->conf_beside, sizeof(replay->conf_beside));
    if (!replay->options.conf && access(replay->conf_beside, F_OK) == 0)
        replay->options.conf = replay->conf_beside;
    return replay->cluster.node_count > 0 ||
           snug_fail(error, "%s has no NodeName= line; give --nodes and --cores-per-node",
                     shown(path).text);
}

static uint32_t backfill_interval(const struct replay *replay)
{
    const char *const setting =
        strcasestr(slurm_conf_get(&replay->cluster, "SchedulerParameters").value, "bf_interval=");
    const long seconds = setting ? strtol(strchr(setting, '=') + 1, NULL, 10) : 0;

    if (replay->options.backfill_interval)
        return replay->options.backfill_interval;
    return seconds > 0 && seconds <= INT32_MAX ? (uint32_t)seconds : SLURMS_BACKFILL_INTERVAL;
}

static bool take_line(void *context, char *line, size_t number, struct snug_error *error)
{
    return snug_trace_read(context, line, number, error);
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

static bool apply_qos_options(struct replay *replay, struct snug_error *error)
{
    struct scenario *const scenario = &replay->scenario;
    const struct snug_trace_names *const names = &scenario->trace->qos;

    for (size_t i = 0; i < replay->options.qos_count; i++) {
        const struct qos_option *const option = &replay->options.qos[i];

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
static bool find_qos(struct replay *replay, struct snug_error *error)
{
    struct scenario *const scenario = &replay->scenario;
    const bool has_slurmdbd =
        strcasestr(slurm_conf_get(&replay->cluster, "AccountingStorageType").value, "slurmdbd");
    struct snug_error cause = {"slurmdbd is not in use here"};

    scenario->qos_are_read = !replay->options.qos_count;
    if (replay->options.qos_file)
        return read_qos_file(replay->options.qos_file, scenario, error);
    if (replay->options.qos_count || !has_several_qos(scenario->trace) ||
        (has_slurmdbd && ask_slurmdbd_for_qos(scenario, &cause)))
        return true;
    if (replay->options.compares[POLICY_SNUG])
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

static enum exit_code load(struct replay *replay)
{
    const struct replay_options *const options = &replay->options;
    struct scenario *const scenario = &replay->scenario;
    struct snug_error error;

    if (!(scenario->trace = snug_trace_create(options->columns, options->delimiter, &error)))
        return command_misused("--columns: %s", error.text);
    if (!load_cluster(replay, &error) ||
        !(replay->conf = options->conf ? snug_conf_read(options->conf, &error)
                                       : snug_conf_parse("", 0, "", &error)) ||
        !read_lines(options->trace, take_line, scenario->trace, &error))
        return command_failed("%s", error.text);
    snug_trace_finish(scenario->trace);
    if (!apply_qos_options(replay, &error))
        return command_misused("%s", error.text);
    scenario->cluster = &replay->cluster;
    if (!find_qos(replay, &error))
        return command_failed("%s", error.text);
    scenario->conf = replay->conf;
    scenario->schedules_memory =
        strcasestr(slurm_conf_get(&replay->cluster, "SelectTypeParameters").value, "_Memory");
    scenario->backfill_interval = backfill_interval(replay);
    if (!scenario_prepare(scenario, &error))
        return command_misused("--qos: %s", error.text);
    if (scenario->preempts && options->nodes && !options->memory_per_node)
        return command_misused("give --memory-per-node too: suspension has a memory budget");
    if (scenario->job_count > 0) {
        scenario->reservations =
            options->reservations ? options->reservations : affordable_reservations(scenario);
        return EXIT_DONE;
    }
    command_failed("%s has no job that can be replayed", shown(options->trace).text);
    print_remarks(stderr, scenario->trace);
    return EXIT_FAILED;
}

static void hide_progress(enum policy policy, double share)
{
    (void)policy;
    (void)share;
}

static void show_progress(enum policy policy, double share)
{
    if (share < 1)
        fprintf(stderr, "\rreplaying with %s: %.0f%% ", policy_titles[policy], 100 * share);
    else
        fprintf(stderr, "\r%40s\r", "");
}

static void compare(struct replay *replay, struct comparison *comparison)
{
    const bool shows_progress = !replay->options.is_quiet && isatty(STDERR_FILENO);

    for (enum policy policy = 0; policy < POLICIES; policy++) {
        struct result *const result = &comparison->results[comparison->count];
        const struct result *const first = &comparison->results[0];

        if (!replay->options.compares[policy])
            continue;
        simulate_runs(&replay->scenario, policy, replay->options.runs,
                      shows_progress ? show_progress : hide_progress, result);
        if (first->policy == POLICY_SLURM && first->figures[MEAN_WAIT] > 0)
            result->figures[WAIT_AGAINST_SLURM] =
                result->figures[MEAN_WAIT] / first->figures[MEAN_WAIT];
        comparison->count++;
    }
}

static bool is_same_file(const char *first, const char *second)
{
    struct stat a;
    struct stat b;

    return first && second && stat(first, &a) == 0 && stat(second, &b) == 0 &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static enum exit_code present(struct replay *replay)
{
    const struct replay_options *const options = &replay->options;
    struct comparison comparison = {&replay->scenario, options->trace, options->conf,
                                    replay->results, 0};
    enum exit_code code = EXIT_DONE;

    if (is_same_file(options->html, options->trace) || is_same_file(options->html, options->conf) ||
        is_same_file(options->html, replay->cluster.path))
        return command_misused("--html: the page would overwrite %s", shown(options->html).text);

    /* Opened first, so that a bad path does not cost a whole replay. */
    FILE *const page = options->html ? fopen(options->html, "we") : NULL;

    if (options->html && !page)
        return command_failed("%s: %s", shown(options->html).text, strerror(errno));
    compare(replay, &comparison);
    if (options->wants_json)
        code = print_json(comparison_as_json(&comparison));
    else
        print_comparison(&comparison);
    if (!page)
        return code;
    write_page(page, &comparison);

    const bool has_failed = ferror(page);

    if (fclose(page) != 0 || has_failed)
        return command_failed("%s: %s", shown(options->html).text, strerror(errno));
    return code;
}

static enum exit_code print_events(struct replay *replay)
{
    for (enum policy policy = 0; policy < POLICIES; policy++) {
        if (replay->options.compares[policy])
            simulate(&replay->scenario, policy, stdout, hide_progress, &replay->results[policy]);
    }
    return EXIT_DONE;
}

static enum exit_code run(int argc, char **argv)
{
    struct replay *const replay = snug_allocate(1, sizeof(*replay));
    struct snug_error error;
    enum exit_code code = EXIT_DONE;

    if (!read_replay_options(argc, argv, &replay->options, &error))
        code = command_misused("%s", error.text);
    else if (replay->options.wants_help)
        fputs(replay_help, stdout);
    else if ((code = load(replay)) == EXIT_DONE)
        code = replay->options.wants_events ? print_events(replay) : present(replay);
    scenario_release(&replay->scenario);
    snug_trace_free(replay->scenario.trace);
    snug_conf_free(replay->conf);
    slurm_conf_release(&replay->cluster);
    free(replay);
    return code;
}

const struct command replay_command = {"replay", "try a snug.conf on a history of jobs", run};
