/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/report/report.h"

#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/text.h"
#include "common/value.h"
#include "tools/snug/output.h"
#include "tools/snug/report/costs.h"
#include "tools/snug/report/groups.h"
#include "tools/snug/report/loans.h"
#include "tools/snug/report/logs.h"
#include "tools/snug/report/period.h"
#include "tools/snug/report/waste.h"

static const char help[] =
    "Usage: snug report [LOGFILE]... [OPTION]...\n"
    "\n"
    "Adds up snug's decisions in slurmctld's log: those that it carried out, and under\n"
    "Mode=advise those that it would have. Files may be gzipped; - is standard input.\n"
    "Without one, it reads the log that slurm.conf names, and its rotations.\n"
    "Given slurmd's logs, it lists the users and programs that waste the most core-hours.\n"
    "\n"
    "  -r, --rotated      read LOGFILE.1, LOGFILE.2.gz, LOGFILE-20260131 and the like too\n"
    "      --since=TIME   from 2026-03-02, 2026-03-02T09:30, today, yesterday or now-7days\n"
    "      --until=TIME   up to such a time; a day is included\n"
    "      --by=LIST      add tables for some of partition,qos,user,day\n"
    "      --job=ID       tell that job's story instead\n"
    "      --json         print JSON\n"
    "\n"
    "Exits with 0 for a report, 1 if a file cannot be read, and 2 for a bad option.\n";

static const struct option options[] = {
    {"rotated", no_argument, NULL, 'r'},     {"since", required_argument, NULL, 's'},
    {"until", required_argument, NULL, 'u'}, {"by", required_argument, NULL, 'b'},
    {"job", required_argument, NULL, 'J'},   {"json", no_argument, NULL, 'j'},
    {"help", no_argument, NULL, 'h'},        {0},
};

enum { LABEL_WIDTH = 42 };

struct report {
    struct snug_totals totals;
    struct logs logs;
    bool shows[GROUPINGS];
    bool wants_rotated;
    bool wants_json;
};

static void print_row(uint64_t count, const char *words, const char *name)
{
    printf("  %s%-*s %" PRIu64 "\n", words, LABEL_WIDTH - (int)strlen(words), name, count);
}

static void print_decisions(const char *title, const struct snug_decision_totals *decisions)
{
    static const char *const meanings[][2] = {
        {"ideal", "requests with an ideal layout"},
        {"rewrite", "requests given a layout at submission"},
        {"layout", "jobs laid out at their start"},
        {"fill", "jobs given their node's other cores"},
        {"qos", "jobs given their partition's DefaultQOS"},
        {"refuse", "submissions refused"},
        {"wait", "times that a job was held back"},
        {"suspend", "suspensions"},
        {"resume", "resumptions"},
        {"lend", "GPUs lent"},
        {"restore", "jobs restored to their GPU"},
        {"keep-gpu", "loans that failed or were called off"},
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

static void print_time_lost(const struct snug_totals *totals)
{
    const struct sums *const rules = &totals->seconds_held;

    if (rules->count)
        puts("Time that jobs lost to each rule:");
    for (size_t i = 0; i < rules->count; i++) {
        const struct sum *const rule = &rules->items[i];

        printf("  %-24s %s, in %" PRIu64 " wait%s\n", rule->name, shown_duration(rule->amount).text,
               rule->count, snug_plural(rule->count));
    }
}

static void print_report(const struct report *report)
{
    const struct snug_totals *const totals = &report->totals;

    printf("%" PRIu64 " line%s in %zu file%s", totals->lines, snug_plural(totals->lines),
           report->logs.count, snug_plural(report->logs.count));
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
    print_time_lost(totals);
    print_costs(totals);
    print_past_loans(&totals->loans);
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
    print_waste(totals);
    for (enum grouping grouping = 0; grouping < GROUPINGS; grouping++) {
        if (report->shows[grouping])
            print_groups(totals, grouping);
    }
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
    json_t *const held = json_object();

    for (size_t i = 0; i < totals->seconds_held.count; i++)
        json_object_set_new(held, totals->seconds_held.items[i].name,
                            json_integer((json_int_t)totals->seconds_held.items[i].amount));
    json_object_set_new(enforced, "seconds_held", held);
    json_object_set_new(enforced, "loans", past_loans_as_json(&totals->loans));
    add_costs_to_json(totals, enforced, advised);
    return json_pack("{s:I, s:I, s:o, s:o, s:I, s:I, s:o, s:o, s:o, s:o}", "files",
                     (json_int_t)report->logs.count, "lines", (json_int_t)totals->lines, "first",
                     json_text(*totals->first ? totals->first : NULL), "last",
                     json_text(*totals->last ? totals->last : NULL), "errors",
                     (json_int_t)totals->errors, "unreadable", (json_int_t)totals->unreadable,
                     "enforced", enforced, "advised", advised, "by", groups_as_json(totals),
                     "usage", waste_as_json(totals));
}

static bool read_option(int option, struct report *report, struct snug_error *error)
{
    struct snug_totals *const totals = &report->totals;

    report->wants_rotated |= option == 'r';
    report->wants_json |= option == 'j';
    if (option == 's' || option == 'u')
        return read_end_of_period(optarg, option == 'u',
                                  option == 'u' ? totals->until : totals->since, error);
    if (option == 'J')
        return snug_parse_count(optarg, 1, UINT32_MAX, &totals->job, error);
    for (uint32_t grouping; option == 'b' && optarg; report->shows[grouping] = true) {
        if (!snug_parse_choice(strsep(&optarg, ","), grouping_names, &grouping, error))
            return false;
    }
    return true;
}

static enum exit_code present(struct report *report)
{
    struct snug_totals *const totals = &report->totals;

    if (totals->undated)
        return command_failed("%" PRIu64 " decisions have no ISO 8601 time, which --since and "
                              "--until need; with journalctl, give -o short-iso",
                              totals->undated);
    if (totals->job && !totals->story.count)
        return command_failed("the log has no decision on job %u", totals->job);
    if (report->wants_json)
        return print_json(totals->job ? story_as_json(totals) : as_json(report));
    if (totals->job)
        print_story(totals);
    else
        print_report(report);
    return EXIT_DONE;
}

static enum exit_code run(int argc, char **argv)
{
    struct report report = {.logs.totals = &report.totals};
    struct snug_error error;
    int index = 0;

    for (int option; (option = getopt_long(argc, argv, "rh", options, &index)) != -1;) {
        if (option == '?')
            return command_misused("see `snug report --help`");
        if (option == 'h') {
            fputs(help, stdout);
            return EXIT_DONE;
        }
        if (!read_option(option, &report, &error))
            return command_misused("--%s: %s", options[index].name, error.text);
    }

    report.totals.omits_groups = !report.wants_json;
    for (enum grouping grouping = 0; grouping < GROUPINGS; grouping++)
        report.totals.omits_groups &= !report.shows[grouping];

    bool is_read = optind < argc || read_controllers_log(&report.logs, &error);

    for (int i = optind; is_read && i < argc; i++)
        is_read = read_log(&report.logs, argv[i], report.wants_rotated, &error);

    const enum exit_code code = is_read ? present(&report) : command_failed("%s", error.text);

    free(report.logs.items);
    snug_totals_release(&report.totals);
    return code;
}

const struct command report_command = {"report", "add up the decisions in slurmctld's log", run};
