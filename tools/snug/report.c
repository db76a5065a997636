/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/report.h"

#include <getopt.h>
#include <glob.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "common/array.h"
#include "common/text.h"
#include "tools/snug/lines.h"
#include "tools/snug/output.h"
#include "tools/snug/report_costs.h"

static const char help[] =
    "Usage: snug report LOGFILE... [OPTION]...\n"
    "\n"
    "Adds up snug's decisions in slurmctld's log: those that it carried out, and under\n"
    "Mode=advise those that it would have. Files may be gzipped; - is standard input.\n"
    "\n"
    "  -r, --rotated   read LOGFILE.1, LOGFILE.2.gz, LOGFILE-20260131 and the like too\n"
    "      --json      print JSON\n"
    "\n"
    "Exits with 0 for a report, 1 if a file cannot be read, and 2 for a bad option.\n";

static const struct option options[] = {
    {"rotated", no_argument, NULL, 'r'},
    {"json", no_argument, NULL, 'j'},
    {"help", no_argument, NULL, 'h'},
    {0},
};

enum { LABEL_WIDTH = 42 };

struct report {
    struct snug_totals totals;
    struct stat *files;
    size_t file_count;
};

/* NOLINTNEXTLINE(readability-non-const-parameter): it is a line_reader. */
static bool take_line(void *context, char *line, size_t number, struct snug_error *error)
{
    (void)number;
    (void)error;
    snug_totals_add(context, line);
    return true;
}

/* A file that is named twice, as by a wildcard and by --rotated, counts once. */
static bool read_log(struct report *report, const char *path, struct snug_error *error)
{
    struct stat status = {0};

    stat(path, &status);
    for (size_t i = 0; status.st_ino && i < report->file_count; i++) {
        if (report->files[i].st_dev == status.st_dev && report->files[i].st_ino == status.st_ino)
            return true;
    }
    report->files = snug_grow(report->files, report->file_count, sizeof(status));
    report->files[report->file_count++] = status;
    return read_lines(path, take_line, &report->totals, error);
}

static bool read_rotated(struct report *report, const char *path, struct snug_error *error)
{
    char pattern[2 * PATH_MAX];
    struct snug_text text = snug_text_over(pattern, sizeof(pattern));
    glob_t found = {0};
    bool is_read = true;

    for (const char *cursor = path; *cursor; cursor++)
        snug_text_add(&text, "%s%c", strchr("*?[\\", *cursor) ? "\\" : "", *cursor);
    snug_text_add(&text, "[._-][0-9]*");
    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; is_read && i < found.gl_pathc; i++)
        is_read = read_log(report, found.gl_pathv[i], error);
    globfree(&found);
    return is_read;
}

static void print_row(uint64_t count, const char *words, const char *name)
{
    printf("  %s%-*s %" PRIu64 "\n", words, LABEL_WIDTH - (int)strlen(words), name, count);
}

static void print_decisions(const char *title, const struct snug_decision_totals *decisions)
{
    static const char *const meanings[][2] = {
        {"rewrite", "requests given a layout at submission"},
        {"layout", "jobs laid out at their start"},
        {"fill", "jobs given their node's other cores"},
        {"qos", "jobs given their partition's DefaultQOS"},
        {"refuse", "submissions refused"},
        {"wait", "times that a job was held back"},
        {"suspend", "suspensions"},
        {"resume", "resumptions"},
        {"requeue", "jobs requeued"},
        {"cancel", "jobs cancelled"},
    };

    printf("\n%s%s%s\n", tone(TONE_BOLD), title, tone(TONE_PLAIN));
    for (uint32_t i = 0; i < decisions->actions.count; i++) {
        const char *const action = decisions->actions.items[i].name;
        const char *meaning = NULL;

        for (size_t j = 0; j < sizeof(meanings) / sizeof(meanings[0]); j++)
            meaning = strcmp(meanings[j][0], action) == 0 ? meanings[j][1] : meaning;
        print_row(decisions->actions.items[i].count,
                  meaning ? meaning : "action=", meaning ? "" : action);
        for (uint32_t j = 0; strcmp(action, "wait") == 0 && j < decisions->waits.count; j++)
            print_row(decisions->waits.items[j].count, "  by ", decisions->waits.items[j].name);
    }
}

static void print_layouts(const char *subject, const struct snug_layout_totals *layouts)
{
    printf("%s %" PRIu64 " node%s in all; %" PRIu64 " of the %" PRIu64
           " on several nodes were split evenly.\n",
           subject, layouts->nodes, snug_plural(layouts->nodes), layouts->even,
           layouts->on_several_nodes);
}

static void print_report(const struct report *report)
{
    const struct snug_totals *const totals = &report->totals;

    printf("%" PRIu64 " line%s in %zu file%s", totals->lines, snug_plural(totals->lines),
           report->file_count, snug_plural(report->file_count));
    if (*totals->first)
        printf("; decisions from %s to %s", totals->first, totals->last);
    puts(".");
    if (!totals->decisions)
        puts("None is a decision of snug's. They are logged at SlurmctldDebug=info or above.");
    if (totals->enforced.actions.count)
        print_decisions("What snug did", &totals->enforced);
    if (totals->enforced.layouts.jobs)
        print_layouts("The jobs that it laid out used", &totals->enforced.layouts);
    if (totals->peak_suspended_memory || totals->seconds_suspended)
        printf(
            "Suspended jobs held up to %" PRIu64 "M on a node, and were stopped for %s in all.\n",
            totals->peak_suspended_memory, shown_duration((double)totals->seconds_suspended).text);
    print_costs(totals);
    if (totals->advised.actions.count)
        print_decisions("What snug would have done with Mode=enforce", &totals->advised);
    if (totals->actual.jobs) {
        printf("%" PRIu64 " of %" PRIu64 " layouts would have differed: %" PRIu64
               " on fewer nodes, %" PRIu64 " on more.\n",
               totals->would_differ, totals->actual.jobs, totals->would_use_fewer_nodes,
               totals->would_use_more_nodes);
        print_layouts("Slurm's layouts used", &totals->actual);
        print_layouts("snug's layouts used", &totals->advised.layouts);
    }
    print_advised_costs(totals);
    if (totals->errors)
        printf("\n%ssnug logged %" PRIu64 " error%s; search the log for \"error: snug:\".%s\n",
               tone(TONE_BAD), totals->errors, snug_plural(totals->errors), tone(TONE_PLAIN));
    if (totals->unreadable)
        printf("\nLeft out: %" PRIu64 " decision%s cut short, indented or malformed.\n",
               totals->unreadable, snug_plural(totals->unreadable));
}

static json_t *tallies_as_json(const struct snug_tallies *tallies)
{
    json_t *const object = json_object();

    for (uint32_t i = 0; i < tallies->count; i++)
        json_object_set_new(object, tallies->items[i].name,
                            json_integer((json_int_t)tallies->items[i].count));
    return object;
}

static json_t *layouts_as_json(const struct snug_layout_totals *layouts)
{
    return json_pack("{s:I, s:I, s:I, s:I}", "jobs", (json_int_t)layouts->jobs, "nodes",
                     (json_int_t)layouts->nodes, "on_several_nodes",
                     (json_int_t)layouts->on_several_nodes, "even", (json_int_t)layouts->even);
}

static json_t *as_json(const struct report *report)
{
    const struct snug_totals *const totals = &report->totals;
    json_t *const enforced = json_pack(
        "{s:o, s:o, s:o, s:I, s:I}", "actions", tallies_as_json(&totals->enforced.actions), "waits",
        tallies_as_json(&totals->enforced.waits), "layouts",
        layouts_as_json(&totals->enforced.layouts), "peak_suspended_memory",
        (json_int_t)totals->peak_suspended_memory, "seconds_suspended",
        (json_int_t)totals->seconds_suspended);
    json_t *const advised = json_pack(
        "{s:o, s:o, s:o, s:o, s:I, s:I, s:I}", "actions", tallies_as_json(&totals->advised.actions),
        "waits", tallies_as_json(&totals->advised.waits), "layouts",
        layouts_as_json(&totals->advised.layouts), "actual_layouts",
        layouts_as_json(&totals->actual), "would_differ", (json_int_t)totals->would_differ,
        "would_use_fewer_nodes", (json_int_t)totals->would_use_fewer_nodes, "would_use_more_nodes",
        (json_int_t)totals->would_use_more_nodes);

    add_costs_to_json(totals, enforced, advised);
    return json_pack("{s:I, s:I, s:o, s:o, s:I, s:I, s:o, s:o}", "files",
                     (json_int_t)report->file_count, "lines", (json_int_t)totals->lines, "first",
                     json_text(*totals->first ? totals->first : NULL), "last",
                     json_text(*totals->last ? totals->last : NULL), "errors",
                     (json_int_t)totals->errors, "unreadable", (json_int_t)totals->unreadable,
                     "enforced", enforced, "advised", advised);
}

static enum exit_code run(int argc, char **argv)
{
    struct report report = {0};
    struct snug_error error;
    bool wants_rotated = false;
    bool wants_json = false;
    bool is_read = true;

    for (int option; (option = getopt_long(argc, argv, "rh", options, NULL)) != -1;) {
        if (option == '?')
            return command_misused("see `snug report --help`");
        if (option == 'h') {
            fputs(help, stdout);
            return EXIT_DONE;
        }
        wants_rotated |= option == 'r';
        wants_json |= option == 'j';
    }
    if (optind == argc)
        return command_misused("give slurmctld's log; see `snug report --help`");
    for (int i = optind; is_read && i < argc; i++)
        is_read = read_log(&report, argv[i], &error) &&
                  (!wants_rotated || read_rotated(&report, argv[i], &error));
    free(report.files);

    enum exit_code code = EXIT_DONE;

    if (!is_read)
        code = command_failed("%s", error.text);
    else if (wants_json)
        code = print_json(as_json(&report));
    else
        print_report(&report);
    snug_totals_release(&report.totals);
    return code;
}

const struct command report_command = {"report", "add up the decisions in slurmctld's log", run};
