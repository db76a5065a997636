/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/status.h"

#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "common/minmax.h"
#include "common/names.h"
#include "common/text.h"
#include "tools/snug/output.h"
#include "tools/snug/report/costs.h"
#include "tools/snug/site/loads.h"
#include "tools/snug/site/loans.h"

static const char help[] =
    "Usage: snug status [NODES] [OPTION]...\n"
    "\n"
    "Shows each node's jobs against its cap, and its suspended jobs and their memory\n"
    "against their limits, its busy CPUs and its jobs' ids. NODES is a host list such as\n"
    "n[1-4] (default: all).\n"
    "\n"
    "  -p, --partition=NAME   only its nodes, with its cap on the empty ones\n"
    "      --json             print JSON\n"
    "\n"
    "Exits with 0 for an answer, 1 if there is none, and 2 for a bad option.\n";

static const struct option options[] = {
    {"partition", required_argument, NULL, 'p'},
    {"json", no_argument, NULL, 'j'},
    {"help", no_argument, NULL, 'h'},
    {0},
};

enum { MOST_IDS_SHOWN = 8 };

static void print_cell(uint64_t used, uint64_t limit, uint64_t unlimited, const char *unit,
                       int width)
{
    char cell[64];
    struct snug_text text = snug_text_over(cell, sizeof(cell));
    const bool is_at_limit = used > 0 && used >= limit;

    snug_text_add(&text, "%" PRIu64 "%s/", used, unit);
    if (limit == unlimited)
        snug_text_add(&text, "-");
    else
        snug_text_add(&text, "%" PRIu64 "%s", limit, unit);
    printf(" %s%*s%s", is_at_limit ? tone(used > limit ? TONE_BAD : TONE_WARNING) : "", width, cell,
           is_at_limit ? tone(TONE_PLAIN) : "");
}

static double idle_core_hours(const struct node_load *load)
{
    return idle_cores_kept(load) * fmax(difftime(time(NULL), load->kept_since), 0) / 3600;
}

/* Slurm shows the cores that are kept for suspended jobs as idle. */
static void print_suspension(const struct loads *loads)
{
    for (const struct node_load *load = loads->nodes; load < loads->nodes + loads->count; load++) {
        if (idle_cores_kept(load))
            printf("%s keeps %u idle core%s for suspended jobs: %.2f core-hours so far.\n",
                   shown(load->name).text, idle_cores_kept(load),
                   snug_plural(idle_cores_kept(load)), idle_core_hours(load));
        for (size_t i = 0; i < load->job_list.count; i++) {
            if (loan_of(load->job_list.items[i]).stage != SNUG_LOAN_NONE)
                puts(shown_loan(load->job_list.items[i]).text);
        }
    }
    print_waits("Mean wait so far of the pending jobs, by QOS", &loads->seconds_waiting);
}

static void print_table(const struct loads *loads)
{
    int width = (int)strlen("NODE");

    for (size_t i = 0; i < loads->count; i++)
        width = (int)snug_max((uint32_t)width, (uint32_t)strlen(loads->nodes[i].name));
    printf("%s%-*s %-12s %9s %13s %23s %9s JOB_IDS%s\n", tone(TONE_BOLD), width, "NODE", "STATE",
           "JOBS/CAP", "SUSPENDED/MAX", "SUSPENDED_MEMORY/BUDGET", "CPUS/ALL", tone(TONE_PLAIN));
    for (const struct node_load *load = loads->nodes; load < loads->nodes + loads->count; load++) {
        printf("%-*s %-12s", width, shown(load->name).text, client_node_state(load->node));
        print_cell(load->jobs, load->cap, SNUG_UNLIMITED, "", 9);
        print_cell(load->suspended, load->limits.max_suspended, SNUG_UNLIMITED, "", 13);
        print_cell(load->suspended_memory, load->limits.memory_budget, UINT64_MAX, "M", 23);
        print_cell(load->busy_cpus, load->node->cpus_efctv, UINT64_MAX, "", 9);
        for (size_t i = 0; i < load->job_list.count && i < MOST_IDS_SHOWN; i++)
            printf("%c%s", i ? ',' : ' ', name_of_job(load->job_list.items[i]).text);
        puts(!load->job_list.count ? " -" : load->job_list.count > MOST_IDS_SHOWN ? ",..." : "");
    }
}

static json_t *job_ids_as_json(const struct node_load *load)
{
    json_t *const ids = json_array();

    for (size_t i = 0; i < load->job_list.count; i++)
        json_array_append_new(ids, json_integer(client_job_id(load->job_list.items[i])));
    return ids;
}

static json_t *loans_as_json(const struct node_load *load)
{
    json_t *const loans = json_array();

    for (size_t i = 0; i < load->job_list.count; i++) {
        if (loan_of(load->job_list.items[i]).stage != SNUG_LOAN_NONE)
            json_array_append_new(loans, loan_as_json(load->job_list.items[i]));
    }
    return loans;
}

static json_t *nodes_as_json(const struct loads *loads)
{
    json_t *const nodes = json_array();

    for (const struct node_load *load = loads->nodes; load < loads->nodes + loads->count; load++)
        json_array_append_new(
            nodes,
            json_pack("{s:o, s:s, s:I, s:o, s:I, s:o, s:I, s:o, s:I, s:f, s:I, s:I, s:o, s:o}",
                      "name", json_text(load->name), "state", client_node_state(load->node), "jobs",
                      (json_int_t)load->jobs, "cap", json_limit(load->cap, SNUG_UNLIMITED),
                      "suspended", (json_int_t)load->suspended, "max_suspended",
                      json_limit(load->limits.max_suspended, SNUG_UNLIMITED), "suspended_memory",
                      (json_int_t)load->suspended_memory, "memory_budget",
                      json_limit(load->limits.memory_budget, UINT64_MAX), "idle_cores_kept",
                      (json_int_t)idle_cores_kept(load), "idle_core_hours", idle_core_hours(load),
                      "cpus", (json_int_t)load->node->cpus_efctv, "busy_cpus",
                      (json_int_t)load->busy_cpus, "job_ids", job_ids_as_json(load), "loans",
                      loans_as_json(load)));
    return nodes;
}

/* Reasons why the limits may not be enforced, or the counts incomplete. */
static json_t *list_notes(const struct controller *controller)
{
    json_t *const notes = json_array();

    if (controller->doubt)
        json_array_append_new(notes, json_string(controller->doubt));
    if (controller->policy->cluster.mode != SNUG_MODE_ENFORCE)
        json_array_append_new(notes,
                              json_string("the cluster's Mode is not enforce, so the limits "
                                          "hold only where a partition or QOS enforces them"));
    if (controller->slurm->private_data & PRIVATE_DATA_JOBS)
        json_array_append_new(notes, json_string("under PrivateData=jobs, only the jobs that you "
                                                 "may see are counted"));
    return notes;
}

static enum exit_code print_status(const struct controller *controller, struct loads *loads,
                                   const char *hosts, const char *partition_name, bool wants_json)
{
    const partition_info_t *const partition =
        partition_name ? partition_called(loads, partition_name) : NULL;
    const struct snug_settings settings = snug_conf_for_job(loads->policy, partition_name, NULL);
    size_t kept = 0;

    if (partition_name && !partition)
        return command_failed("there is no partition %s", snug_quote(partition_name).text);
    /* Those that are not shown move to the end, where they are released with the others. */
    for (size_t i = 0; i < loads->count; i++) {
        struct node_load load = loads->nodes[i];

        if (!load.name || (hosts && !snug_hosts_have(hosts, load.name)) ||
            (partition && !is_in_partition(loads, &load, partition)))
            continue;
        if (partition && !load.jobs)
            load.cap = cap_of(&settings, &load);
        loads->nodes[i] = loads->nodes[kept];
        loads->nodes[kept++] = load;
    }
    if (hosts && kept == 0)
        return command_failed("there is no node %s%s", snug_quote(hosts).text,
                              partition ? " in that partition" : "");

    struct loads chosen = *loads;

    chosen.count = kept;
    loads = &chosen;

    json_t *const notes = list_notes(controller);

    if (wants_json)
        return print_json(json_pack("{s:s, s:o, s:o, s:o}", "mode",
                                    snug_mode_names[controller->policy->cluster.mode], "nodes",
                                    nodes_as_json(loads), "by_qos",
                                    waits_as_json(&loads->seconds_waiting), "notes", notes));
    print_table(loads);
    if (controller_has_snug_preemption(controller))
        print_suspension(loads);
    for (size_t i = 0; i < json_array_size(notes); i++)
        printf("%sNote%s: %s.\n", tone(TONE_WARNING), tone(TONE_PLAIN),
               json_string_value(json_array_get(notes, i)));
    json_decref(notes);
    return EXIT_DONE;
}

static enum exit_code run(int argc, char **argv)
{
    struct controller controller;
    struct loads loads = {0};
    struct snug_error error;
    const char *partition = NULL;
    bool wants_json = false;

    for (int option; (option = getopt_long(argc, argv, "p:h", options, NULL)) != -1;) {
        if (option == '?')
            return command_misused("see `snug status --help`");
        if (option == 'h') {
            fputs(help, stdout);
            return EXIT_DONE;
        }
        partition = option == 'p' ? optarg : partition;
        wants_json |= option == 'j';
    }
    if (argc - optind > 1)
        return command_misused("give one host list, such as n1,n2");
    if (argv[optind] && !snug_hosts_check(argv[optind], &error))
        return command_misused("%s", error.text);

    const enum exit_code code =
        controller_open(&controller, &error) && loads_measure(&controller, &loads, &error)
            ? print_status(&controller, &loads, argv[optind], partition, wants_json)
            : command_failed("%s", error.text);

    loads_release(&loads);
    controller_close(&controller);
    return code;
}

const struct command status_command = {"status", "show each node against its limits", run};
