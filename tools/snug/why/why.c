/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/why/why.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/text.h"
#include "plugins/compat/loaded_jobs.h"
#include "tools/snug/output.h"
#include "tools/snug/resume/victims.h"
#include "tools/snug/site/job_totals.h"
#include "tools/snug/why/explain.h"

static const char help[] =
    "Usage: snug why [JOBID]... [OPTION]...\n"
    "\n"
    "Tells why a job has its layout, which setting it waits for, or for whom it is\n"
    "suspended and what it takes to resume. JOBID is like 12, 12_3, 12_[3-50] or 12+1.\n"
    "Without one, it tells of all jobs that snug holds back or has suspended.\n"
    "\n"
    "      --json   print JSON\n"
    "\n"
    "Exits with 0 for an answer, 1 if you can see no such job, and 2 for a bad option.\n";

struct job_name {
    uint32_t id;
    char separator; /* '_' before an array task, '+' before a component, or 0 */
    uint32_t part;
    char *tasks; /* within the brackets of a list, or NULL */
};

/* Edits `text`, and points into it. */
static bool read_job_name(char *text, struct job_name *name)
{
    char *const end = text + strcspn(text, "_+");
    struct snug_error ignored;

    *name = (struct job_name){.separator = *end};
    *end = '\0';
    if (!snug_parse_count(text, 1, NO_VAL - 1, &name->id, &ignored))
        return false;
    if (name->separator != '_' || end[1] != '[')
        return !name->separator || snug_parse_count(end + 1, 0, NO_VAL - 1, &name->part, &ignored);
    name->tasks = end + 2;
    name->part = (uint32_t)strtoul(name->tasks, NULL, 10);
    return isdigit((unsigned char)*name->tasks) &&
           strcmp(name->tasks + strspn(name->tasks, "0123456789,-:%."), "]") == 0;
}

/* The waiting tasks of an array share one record, which lists them like "1,4-12:2%3". */
static bool lists_task(char *list, uint32_t task)
{
    for (char *cursor = list; cursor; cursor = *cursor == ',' ? cursor + 1 : NULL) {
        const unsigned long first = strtoul(cursor, &cursor, 10);
        const unsigned long last = *cursor == '-' ? strtoul(cursor + 1, &cursor, 10) : first;
        const unsigned long step = *cursor == ':' ? strtoul(cursor + 1, &cursor, 10) : 1;

        /* libslurm ends a long list with "...", which may stand for any later task. */
        if ((task >= first && task <= last && step && (task - first) % step == 0) || *cursor == '.')
            return task >= first;
    }
    return false;
}

static bool is_meant(const job_info_t *job, const struct job_name *name)
{
    if (name->separator == '+')
        return job->het_job_id == name->id && job->het_job_offset == name->part;
    /*
     * Tasks start in order. So the waiting tasks overlap a typed list if the first of them is in
     * that list, or if the list's first task is among them.
     */
    if (name->tasks && job->array_job_id == name->id &&
        lists_task(name->tasks, job->array_task_str
                                    ? (uint32_t)strtoul(job->array_task_str, NULL, 10)
                                    : job->array_task_id))
        return true;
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

static bool explain_named(struct inquiry *inquiry, const char *typed, json_t *explanations)
{
    const size_t before = json_array_size(explanations);
    char *const text = snug_duplicate(typed);
    job_info_msg_t *jobs = NULL;
    struct job_name name;
    struct snug_error error;

    snug_fail(&error,
              "there is no job %s that you may see. The controller forgets a job soon after "
              "its end; `snug report --job` does not",
              typed);
    if (read_job_name(text, &name) && client_load_job(name.id, &jobs) != SLURM_SUCCESS &&
        errno != ESLURM_INVALID_JOB_ID)
        controller_failed(&error);
    for (uint32_t i = 0; jobs && i < jobs->record_count; i++) {
        if (is_meant(&jobs->job_array[i], &name))
            json_array_append_new(explanations, explain_job(inquiry, &jobs->job_array[i]));
    }
    free_loaded_jobs(jobs);
    free(text);
    if (json_array_size(explanations) == before)
        command_failed("%s", error.text);
    return json_array_size(explanations) > before;
}

static bool explain_all_held(struct inquiry *inquiry, json_t *explanations)
{
    const job_info_msg_t *const jobs = all_jobs_of(inquiry);
    char words[SNUG_DECISION_SIZE];
    struct snug_error error;

    if (!jobs && !controller_failed(&error))
        command_failed("%s", error.text);
    for (uint32_t i = 0; jobs && i < jobs->record_count; i++) {
        const job_info_t *const job = &jobs->job_array[i];

        if (is_victim(job) || is_exact(inquiry->controller->policy, job, words))
            json_array_append_new(explanations, explain_job(inquiry, job));
    }
    return jobs;
}

static enum exit_code answer(const struct controller *controller, char **typed, bool wants_json)
{
    struct inquiry inquiry = {.controller = controller};
    json_t *const explanations = json_array();
    bool is_complete = *typed || explain_all_held(&inquiry, explanations);

    for (char **name = typed; *name; name++)
        is_complete &= explain_named(&inquiry, *name, explanations);
    inquiry_release(&inquiry);

    const size_t count = json_array_size(explanations);

    if (wants_json && (count || is_complete))
        is_complete &= print_json(json_pack("{s:O}", "jobs", explanations)) == EXIT_DONE;
    else if (!count && is_complete)
        puts("snug holds back no job that you may see.");
    for (size_t i = 0; !wants_json && i < count; i++)
        print_explanation(json_array_get(explanations, i));
    json_decref(explanations);
    return is_complete ? EXIT_DONE : EXIT_FAILED;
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
    for (int i = optind; i < argc; i++) {
        char *const text = snug_duplicate(argv[i]);
        const bool is_valid = read_job_name(text, &name);

        free(text);
        if (!is_valid)
            return command_misused("%s is not a job id such as 12, 12_3 or 12+1",
                                   snug_quote(argv[i]).text);
    }
    code = controller_open(&controller, &error) ? answer(&controller, argv + optind, wants_json)
                                                : command_failed("%s", error.text);
    controller_close(&controller);
    return code;
}

const struct command why_command = {"why", "explain a job's layout, wait or suspension", run};
