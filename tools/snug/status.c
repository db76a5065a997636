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
#include "tools/snug/report_costs.h"
#include "tools/snug/site/loads.h"

static const char help[] =
    "Usage: snug status [NODES] [OPTION]...\n"
    "\n"
    "Shows each node's jobs against its cap, and its suspended jobs and their memory\n"
    "against their limits. NODES is a host list such as n[1-4] (default: all).\n"
    "\n"
    "      --json   print JSON\n"
    "\n"
    "Exits with 0 for an answer, 1 if there is none, and 2 for a bad option.\n";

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

static uint32_t idle_cores(const struct node_load *load)
{
    return load->kept_cores ? (uint32_t)hwloc_bitmap_weight(load->kept_cores) : 0;
}

static double idle_core_hours(const struct node_load *load)
{
    return idle_cores(load) * fmax(difftime(time(NULL), load->kept_since), 0) / 3600;
}

/* Slurm calls such a node idle. */
static void print_suspension(const struct loads *loads)
{
    for (const struct node_load *load = loads->nodes; load < loads->nodes + loads->count; load++) {
        if (idle_cores(load))
            printf("%s keeps %u idle core%s for suspended jobs: %.2f core-hours so far.\n",
                   shown(load->name).text, idle_cores(load), snug_plural(idle_cores(load)),
                   idle_core_hours(load));
    }
    print_waits("Mean wait so far of the pending jobs, by QOS", &loads->seconds_waiting);
}

static void print_table(const struct loads *loads)
{
    int width = (int)strlen("NODE");

    for (size_t i = 0; i < loads->count; i++)
        width = (int)snug_max((uint32_t)width, (uint32_t)strlen(loads->nodes[i].name));
    printf("%s%-*s %-12s %9s %13s %23s%s\n", tone(TONE_BOLD), width, "NODE", "STATE", "JOBS/CAP",
           "SUSPENDED/MAX", "SUSPENDED_MEMORY/BUDGET", tone(TONE_PLAIN));
    for (const struct node_load *load = loads->nodes; load < loads->nodes + loads->count; load++) {
        printf("%-*s %-12s", width, shown(load->name).text, client_node_state(load->node));
        print_cell(load->jobs, load->cap, SNUG_UNLIMITED, "", 9);
        print_cell(load->suspended, load->limits.max_suspended, SNUG_UNLIMITED, "", 13);
        print_cell(load->suspended_memory, load->limits.memory_budget, UINT64_MAX, "M", 23);
        putchar('\n');
    }
}

static json_t *nodes_as_json(const struct loads *loads)
{
    json_t *const nodes = json_array();

    for (const struct node_load *load = loads->nodes; load < loads->nodes + loads->count; load++)
        json_array_append_new(
            nodes,
            json_pack("{s:o, s:s, s:I, s:o, s:I, s:o, s:I, s:o, s:I, s:f}", "name",
                      json_text(load->name), "state", client_node_state(load->node), "jobs",
                      (json_int_t)load->jobs, "cap", json_limit(load->cap, SNUG_UNLIMITED),
                      "suspended", (json_int_t)load->suspended, "max_suspended",
                      json_limit(load->limits.max_suspended, SNUG_UNLIMITED), "suspended_memory",
                      (json_int_t)load->suspended_memory, "memory_budget",
                      json_limit(load->limits.memory_budget, UINT64_MAX), "idle_cores_kept",
                      (json_int_t)idle_cores(load), "idle_core_hours", idle_core_hours(load)));
    return nodes;
}

/* What makes the figures mean less than they seem to. */
static json_t *list_notes(const struct controller *controller, const struct loads *loads)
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
    for (const struct node_load *load = loads->nodes; load < loads->nodes + loads->count; load++) {
        if (load->suspended && (load->node->node_state & NODE_STATE_DRAIN))
            json_array_append_new(notes, json_sprintf("%s has a suspended job, so do not take it "
                                                      "down even if it reads as drained",
                                                      shown(load->name).text));
    }
    return notes;
}

static enum exit_code print_status(const struct controller *controller, struct loads *loads,
                                   const char *hosts, bool wants_json)
{
    size_t kept = 0;

    for (size_t i = 0; i < loads->count; i++) {
        if (loads->nodes[i].name && (!hosts || snug_hosts_have(hosts, loads->nodes[i].name)))
            loads->nodes[kept++] = loads->nodes[i];
        else
            hwloc_bitmap_free(loads->nodes[i].kept_cores);
    }
    loads->count = kept;
    if (hosts && kept == 0)
        return command_failed("there is no node %s", snug_quote(hosts).text);

    json_t *const notes = list_notes(controller, loads);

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
    bool wants_json = false;
    enum exit_code code;

    if (!command_read_flags(argc, argv, help, (struct flag[]){{"json", &wants_json}, {0}}, &code))
        return code;
    if (argc - optind > 1)
        return command_misused("give one host list, such as n1,n2");
    if (argv[optind] && !snug_hosts_check(argv[optind], &error))
        return command_misused("%s", error.text);
    code = controller_open(&controller, &error) && loads_measure(&controller, &loads, &error)
               ? print_status(&controller, &loads, argv[optind], wants_json)
               : command_failed("%s", error.text);

    loads_release(&loads);
    controller_close(&controller);
    return code;
}

const struct command status_command = {"status", "show each node against its limits", run};
