/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/why/why.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/text.h"
#include "tools/snug/output.h"
#include "tools/snug/why/explain.h"

static const char help[] =
    "Usage: snug why JOBID [OPTION]...\n"
    "\n"
    "Tells why a job has its layout, which setting it waits for, or for whom it is\n"
    "suspended and what it takes to resume. JOBID is like 12, 12_3 or 12+1.\n"
    "\n"
    "      --json   print JSON\n"
    "\n"
    "Exits with 0 for an answer, 1 if you can see no such job, and 2 for a bad option.\n";

struct job_name {
    uint32_t id;
    char separator; /* '_' before an array task, '+' before a component, or 0 */
    uint32_t part;
};

static bool read_job_name(char *text, struct job_name *name)
{
    char *const end = text + strcspn(text, "_+");
    struct snug_error ignored;

    name->separator = *end;
    *end = '\0';

    const bool is_valid =
        snug_parse_count(text, 1, NO_VAL - 1, &name->id, &ignored) &&
        (!name->separator || snug_parse_count(end + 1, 0, NO_VAL - 1, &name->part, &ignored));

    *end = name->separator;
    return is_valid;
}

/* The waiting tasks of an array share one record, which lists them like "1,4-12:2%3". */
static bool lists_task(char *list, uint32_t task)
{
    for (char *cursor = list; cursor; cursor = *cursor == ',' ? cursor + 1 : NULL) {
        const unsigned long first = strtoul(cursor, &cursor, 10);
        const unsigned long last = *cursor == '-' ? strtoul(cursor + 1, &cursor, 10) : first;
        const unsigned long step = *cursor == ':' ? strtoul(cursor + 1, &cursor, 10) : 1;

        /* libslurm cuts a long list short. */
        if ((task >= first && task <= last && step && (task - first) % step == 0) || *cursor == '.')
            return task >= first;
    }
    return false;
}

static bool is_meant(const job_info_t *job, const struct job_name *name)
{
    if (name->separator == '+')
        return job->het_job_id == name->id && job->het_job_offset == name->part;
    if (name->separator == '_')
        return job->array_job_id == name->id &&
               (job->array_task_id == name->part || lists_task(job->array_task_str, name->part));
    return true;
}

static void print_explanation(const json_t *explanation)
{
    const json_t *const sentences = json_object_get(explanation, "explanation");

    for (size_t i = 0; i < json_array_size(sentences); i++)
        printf("%s%s%s\n", i ? "  " : tone(TONE_BOLD),
               json_string_value(json_array_get(sentences, i)), i ? "" : tone(TONE_PLAIN));
}

static enum exit_code answer(const struct controller *controller, const struct job_name *name,
                             const char *typed, bool wants_json)
{
    job_info_msg_t *jobs = NULL;
    struct inquiry inquiry = {.controller = controller};
    struct snug_error error;

    if (client_load_job(name->id, &jobs) != SLURM_SUCCESS && errno != ESLURM_INVALID_JOB_ID) {
        controller_failed(&error);
        return command_failed("%s", error.text);
    }

    json_t *const explanations = json_array();

    for (uint32_t i = 0; jobs && i < jobs->record_count; i++) {
        if (is_meant(&jobs->job_array[i], name))
            json_array_append_new(explanations, explain_job(&inquiry, &jobs->job_array[i]));
    }
    slurm_free_job_info_msg(jobs);
    slurm_free_job_info_msg(inquiry.all_jobs);

    const size_t count = json_array_size(explanations);

    if (count && wants_json)
        return print_json(json_pack("{s:o}", "jobs", explanations));
    for (size_t i = 0; i < count; i++)
        print_explanation(json_array_get(explanations, i));
    json_decref(explanations);
    return count ? EXIT_DONE
                 : command_failed("there is no job %s that you may see; the controller forgets a "
                                  "job soon after its end",
                                  typed);
}

static enum exit_code run(int argc, char **argv)
{
    struct controller controller;
    struct job_name name;
    struct snug_error error;
    bool wants_json = false;
    enum exit_code code;

    if (!command_read_flags(argc, argv, help, (struct flag[]){{"json", &wants_json}, {0}}, &code))
        return code;
    if (argc - optind != 1)
        return command_misused("give one job id; see `snug why --help`");
    if (!read_job_name(argv[optind], &name))
        return command_misused("%s is not a job id such as 12, 12_3 or 12+1",
                               snug_quote(argv[optind]).text);
    code = controller_open(&controller, &error)
               ? answer(&controller, &name, argv[optind], wants_json)
               : command_failed("%s", error.text);

    controller_close(&controller);
    return code;
}

const struct command why_command = {"why", "explain a job's layout, wait or suspension", run};
