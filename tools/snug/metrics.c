/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/metrics.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "common/array.h"
#include "tools/snug/output.h"
#include "tools/snug/report/growing_log.h"
#include "tools/snug/report/logs.h"
#include "tools/snug/site/job_totals.h"
#include "tools/snug/site/loads.h"
#include "tools/snug/site/loans.h"

static const char help[] =
    "Usage: snug metrics [LOGFILE]\n"
    "\n"
    "Prints the state of the running cluster, and the totals of slurmctld's log, in\n"
    "Prometheus's text format. LOGFILE is that log (default: the one in slurm.conf).\n"
    "Only its new lines are read; the totals so far are cached in $XDG_CACHE_HOME/snug,\n"
    "~/.cache/snug or /var/tmp/snug-UID.\n"
    "\n"
    "What cannot be read is told by snug_up and snug_log_readable, so it exits with 0,\n"
    "or with 2 for a bad option.\n";

enum { MOST_LABEL_VALUES = 100 };

static const double MEGABYTE = 1024 * 1024;

/* By Prometheus's convention, the names of counters end in _total. */
static void describe(const char *name, const char *meaning)
{
    printf("# HELP snug_%s %s\n# TYPE snug_%s %s\n", name, meaning, name,
           strstr(name, "_total") ? "counter" : "gauge");
}

static void print_value(const char *name, const char *meaning, double value)
{
    describe(name, meaning);
    printf("snug_%s %.15g\n", name, value);
}

/* Leaves the braces open. */
static void print_first_label(const char *name, const char *label, const char *text)
{
    const struct shown plain = shown(text);

    printf("snug_%s{%s=\"", name, label);
    for (const char *cursor = plain.text; *cursor; cursor++)
        printf("%s%c", strchr("\\\"", *cursor) ? "\\" : "", *cursor);
    putchar('"');
}

static void print_labelled(const char *name, const char *label, const char *text, double value)
{
    print_first_label(name, label, text);
    printf("} %.15g\n", value);
}

/* Names past the limit share one series. Its label has a space, which no real name has. */
static void print_sums(const char *name, const char *meaning, const char *label,
                       const struct sums *sums, bool as_counts)
{
    double rest = 0;

    describe(name, meaning);
    for (size_t i = 0; i < sums->count; i++) {
        const double value = as_counts ? (double)sums->items[i].count : sums->items[i].amount;

        if (i < MOST_LABEL_VALUES)
            print_labelled(name, label, sums->items[i].name, value);
        else
            rest += value;
    }
    if (sums->count > MOST_LABEL_VALUES)
        print_labelled(name, label, "all others", rest);
}

static void print_tallies(const char *name, const char *label, enum snug_mode mode,
                          const struct snug_tallies *tallies)
{
    for (uint32_t i = 0; i < tallies->count; i++)
        printf("snug_%s{mode=\"%s\",%s=\"%s\"} %llu\n", name, snug_mode_names[mode], label,
               tallies->items[i].name, (unsigned long long)tallies->items[i].count);
}

static void print_totals(const struct snug_totals *totals)
{
    describe("decisions_total", "Decisions in the present log file.");
    print_tallies("decisions_total", "action", SNUG_MODE_ENFORCE, &totals->enforced.actions);
    print_tallies("decisions_total", "action", SNUG_MODE_ADVISE, &totals->advised.actions);
    describe("waits_total", "Times that a rule began to hold a job back.");
    print_tallies("waits_total", "rule", SNUG_MODE_ENFORCE, &totals->enforced.waits);
    print_tallies("waits_total", "rule", SNUG_MODE_ADVISE, &totals->advised.waits);
    print_sums("held_seconds_total", "Time that jobs have lost to a rule, once their wait is over.",
               "rule", &totals->seconds_held, false);
    print_value("suspended_seconds_total", "Time that resumed jobs were suspended.",
                (double)totals->seconds_suspended);
    print_value("lent_seconds_total", "Time that GPUs were lent, once their loan is over.",
                (double)totals->loans.seconds_lent);
    print_value("gpu_copy_seconds_total",
                "Time that lenders took to leave their GPU and to return.",
                (double)totals->loans.milliseconds_copying / 1000);
    print_value("errors_total", "Errors that snug has logged.", (double)totals->errors);
    print_value("fallbacks_total",
                "Faults of snug's after which a job went on as under plain Slurm.",
                (double)totals->internal_errors);
}

static void print_nodes(const struct loads *loads)
{
    double memory = 0;
    double idle = 0;
    double stranded = 0;

    for (const struct node_load *load = loads->nodes; load < loads->nodes + loads->count; load++) {
        memory += (double)load->suspended_memory * MEGABYTE;
        idle += idle_cores_kept(load);
        stranded += stranded_gpus(load);
    }
    print_value("suspended_memory_bytes", "Memory that suspended jobs hold.", memory);
    print_value("idle_cores", "Cores that are kept for suspended jobs and run nothing.", idle);
    print_value("stranded_gpus", "Free GPUs for which their node has no core or memory free.",
                stranded);
}

static void print_jobs(const struct loads *loads)
{
    struct job_totals totals = total_jobs(loads);

    print_sums("job_nodes", "Nodes of the running jobs whose node count snug chose.", "partition",
               &totals.nodes, false);
    print_sums("job_nodes_over_fewest", "Those of them beyond what an idle partition would give.",
               "partition", &totals.nodes_over_fewest, false);
    print_value("jobs_left_to_slurm", "Running jobs that snug has not laid out.",
                totals.left_to_slurm);
    print_sums("held_jobs", "Pending jobs that a rule holds back.", "rule", &totals.seconds_held,
               true);
    print_sums("held_jobs_waiting_seconds", "The sum of their waits so far.", "rule",
               &totals.seconds_held, false);
    print_value("suspended_jobs", "Jobs that snug has suspended.", totals.suspended);
    print_value("longest_suspension_seconds", "The longest of their suspensions so far.",
                totals.longest_suspension);
    job_totals_release(&totals);
}

static void print_loans(const job_info_msg_t *jobs)
{
    double count = 0;
    double memory = 0;

    describe("gpu_loan_seconds", "The time so far of each loan of a GPU.");
    for (const job_info_t *job = jobs->job_array; job < jobs->job_array + jobs->record_count;
         job++) {
        const struct snug_loan loan = loan_of(job);

        if (loan.stage != SNUG_LOAN_LENT)
            continue;
        memory += loan.copy * MEGABYTE;
        if (++count > MOST_LABEL_VALUES)
            continue;
        print_first_label("gpu_loan_seconds", "node", job->nodes);
        printf(",gpu=\"%u\",lender=\"%u\",borrower=\"%u\"} %.15g\n", loan.gpu, client_job_id(job),
               loan.borrower, seconds_in_stage(&loan));
    }
    print_value("gpu_loans", "Suspended jobs that have lent their GPU.", count);
    print_value("gpu_copy_bytes", "Memory that their copies of the GPUs hold.", memory);
}

static void print_cluster(void)
{
    struct controller controller;
    struct loads loads = {0};
    struct snug_error error;
    const bool is_up =
        controller_open(&controller, &error) && loads_measure(&controller, &loads, &error);

    print_value("up", "Whether the controller answers.", is_up);
    if (is_up) {
        print_value("select_plugin_loaded", "Whether the controller has snug's select plugin.",
                    !controller.lacks_wrapper);
        print_value("config_valid", "Whether snug.conf can be used.", controller.is_file_valid);
        print_value("config_current", "Whether snug.conf is in force, and not an earlier one.",
                    controller.is_file_in_force);
        print_nodes(&loads);
        print_jobs(&loads);
        print_loans(loads.jobs);
    } else {
        command_failed("%s", error.text);
    }
    loads_release(&loads);
    controller_close(&controller);
}

static void print_log(const char *named)
{
    struct log_count count = {0};
    struct snug_error error;
    char *const path = named ? snug_duplicate(named) : find_controllers_log(&error);
    const bool is_read = path && count_growing_log(path, &count, &error);

    print_value("log_readable", "Whether slurmctld's log could be read.", is_read);
    if (is_read) {
        print_value("log_lines_read", "Lines of the log that this run had to read.",
                    (double)count.lines_read);
        print_totals(&count.totals);
    } else {
        command_failed("%s", error.text);
    }
    if (*count.cache_fault.text)
        command_failed(
            "warning: the log's totals cannot be cached, so each run reads it whole: %s; "
            "set XDG_CACHE_HOME to a folder of this user's",
            count.cache_fault.text);
    snug_totals_release(&count.totals);
    free(path);
}

static enum exit_code run(int argc, char **argv)
{
    enum exit_code code;

    if (!command_read_flags(argc, argv, help, (struct flag[]){{0}}, &code))
        return code;
    if (argc - optind > 1)
        return command_misused("give one file; see `snug metrics --help`");
    print_cluster();
    print_log(argv[optind]);
    return EXIT_DONE;
}

const struct command metrics_command = {"metrics", "print figures for Prometheus", run};
