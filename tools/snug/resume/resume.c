/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/resume/resume.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "common/cluster/node_delays.h"
#include "plugins/compat/conf_rules.h"
#include "tools/snug/output.h"
#include "tools/snug/resume/victims.h"
#include "tools/snug/site/controller.h"
#include "tools/snug/site/loans.h"

static const char help[] =
    "Usage: snug resume [OPTION]...\n"
    "\n"
    "Resumes each job that snug suspended and whose cores are free, and no other job.\n"
    "It works with or without the plugins, and takes an admin's rights.\n"
    "\n"
    "      --wait      go on until every such job has resumed or ended, and the nodes\n"
    "                  have had time to apply the last resume, usually 20 seconds\n"
    "      --dry-run   only tell what it would do now\n"
    "      --json      print JSON\n"
    "\n"
    "Exits with 0 if no such job is left, 1 if one is, and 2 for a bad option.\n";

enum { PAUSE_SECONDS = 3 };

struct progress {
    struct controller controller;
    bool waits;
    bool is_dry_run;
    bool wants_json;
    time_t last_resumed_at;
    json_t *resumed;
    json_t *waiting; /* by the job's name, what it waits for */
};

/* One task has the same id as its array, so by that id Slurm would resume the whole array. */
static struct shown name_to_resume(const job_info_t *job)
{
    struct shown name;

    if (job->array_task_id == NO_VAL)
        snprintf(name.text, sizeof(name.text), "%u", client_job_id(job));
    else
        snprintf(name.text, sizeof(name.text), "%u_%u", job->array_job_id, job->array_task_id);
    return name;
}

/* Returns Slurm's error code. */
static int resume_job(struct shown name)
{
    job_array_resp_msg_t *answers = NULL;
    int code = slurm_resume2(name.text, &answers) == SLURM_SUCCESS ? SLURM_SUCCESS : errno;

    for (uint32_t i = 0; answers && i < answers->job_array_count; i++)
        code = code ? code : (int)answers->error_code[i];
    if (answers)
        slurm_free_job_array_resp(answers);
    return code;
}

/*
 * Plain cons_tres has counted a victim's cores at its start, and counts them again when it resumes.
 * The node would then never count as empty. Any update of a partition has it count anew.
 */
static bool have_slurm_recount(const job_info_t *job, struct snug_error *error)
{
    partition_info_t nothing;

    slurm_init_part_desc_msg(&nothing);
    nothing.name = job->partition;
    return slurm_update_partition(&nothing) == SLURM_SUCCESS ||
           snug_fail(error, "Slurm has not recounted its cores (%s); run `scontrol reconfigure`",
                     slurm_strerror(errno));
}

static void note_resumed(struct progress *progress, const char *name)
{
    json_array_append_new(progress->resumed, json_string(name));
    if (!progress->wants_json)
        printf("Job %s %s.\n", name, progress->is_dry_run ? "can resume" : "has resumed");
}

static void note_waiting(struct progress *progress, const json_t *before, const char *name,
                         struct victim victim)
{
    const job_info_t *const blocker = victim.blocker;
    json_t *const cause = blocker ? json_string(name_to_resume(blocker).text) : json_null();
    const bool is_news = !progress->wants_json && !json_equal(cause, json_object_get(before, name));

    if (is_news && blocker)
        printf("Job %s waits for the cores %sof job %s.\n", name,
               loan_of(victim.job).stage == SNUG_LOAN_LENT ? "or the GPU " : "",
               json_string_value(cause));
    else if (is_news)
        printf("Job %s waits until the controller has room for it.\n", name);
    json_object_set_new(progress->waiting, name, cause);
}

static bool resume_those_due(struct progress *progress, struct snug_error *error)
{
    json_t *const before = progress->waiting;
    const job_info_t *resumed = NULL;
    struct victims victims;
    bool is_well = victims_load(&victims, error);

    progress->waiting = json_object();
    progress->last_resumed_at = victims.last_resumed_at;
    for (size_t i = 0; is_well && i < victims.count; i++) {
        const struct victim victim = victims.items[i];
        const struct shown name = name_to_resume(victim.job);
        const int code = victim.blocker         ? ESLURM_NODES_BUSY
                         : progress->is_dry_run ? SLURM_SUCCESS
                                                : resume_job(name);

        /* The select plugin may have resumed it since the jobs were loaded. */
        if (code == SLURM_SUCCESS || code == ESLURM_JOB_NOT_SUSPENDED)
            progress->last_resumed_at = time(NULL);
        if (code == SLURM_SUCCESS) {
            resumed = victim.job;
            note_resumed(progress, name.text);
        } else if (code == ESLURM_NODES_BUSY) {
            note_waiting(progress, before, name.text, victim);
        } else if (code != ESLURM_JOB_NOT_SUSPENDED && code != ESLURM_ALREADY_DONE &&
                   code != ESLURM_JOB_PENDING) {
            is_well = snug_fail(error, "cannot resume job %s: %s", name.text, slurm_strerror(code));
        }
    }
    if (resumed && !progress->is_dry_run)
        is_well &= have_slurm_recount(resumed, error);
    victims_release(&victims);
    json_decref(before);
    fflush(stdout);
    return is_well;
}

/* A slurmd that restarts while it still holds a resume leaves the job stopped. */
static void wait_for_nodes_to_apply(const struct progress *progress)
{
    const time_t needed =
        (time_t)snug_seconds_to_stop(preempt_parameters(progress->controller.slurm)) +
        SNUG_LONGEST_HOLD_SECONDS;
    const time_t passed = time(NULL) - progress->last_resumed_at;

    /* The controller's clock may be ahead of this host's. */
    if (passed < needed)
        sleep((unsigned)(needed - (passed > 0 ? passed : 0)));
}

static enum exit_code resume(struct progress *progress)
{
    struct snug_error error;
    bool is_well = resume_those_due(progress, &error);

    while (is_well && progress->waits && json_object_size(progress->waiting)) {
        sleep(PAUSE_SECONDS);
        is_well = resume_those_due(progress, &error);
    }
    if (is_well && progress->waits)
        wait_for_nodes_to_apply(progress);

    const size_t left = json_object_size(progress->waiting) +
                        (progress->is_dry_run ? json_array_size(progress->resumed) : 0);

    if (progress->wants_json &&
        print_json(json_pack("{s:O, s:O}", progress->is_dry_run ? "can_resume" : "resumed",
                             progress->resumed, "waiting", progress->waiting)) != EXIT_DONE)
        return EXIT_FAILED;
    if (!is_well)
        return command_failed("%s", error.text);
    if (!left && !progress->wants_json)
        puts(progress->controller.slurm->private_data & PRIVATE_DATA_JOBS
                 ? "No job that you may see is left suspended by snug."
                 : "No job is left suspended by snug.");
    return left ? EXIT_FAILED : EXIT_DONE;
}

static enum exit_code run(int argc, char **argv)
{
    struct progress progress = {0};
    const struct flag flags[] = {{"wait", &progress.waits},
                                 {"dry-run", &progress.is_dry_run},
                                 {"json", &progress.wants_json},
                                 {0}};
    struct snug_error error;
    enum exit_code code;

    if (!command_read_flags(argc, argv, help, flags, &code))
        return code;
    if (optind < argc)
        return command_misused("this takes no job id; `scontrol resume` resumes one job");
    if (progress.waits && progress.is_dry_run)
        return command_misused("give --wait or --dry-run, not both");
    progress.resumed = json_array();
    code = controller_open(&progress.controller, &error) ? resume(&progress)
                                                         : command_failed("%s", error.text);
    json_decref(progress.resumed);
    json_decref(progress.waiting);
    controller_close(&progress.controller);
    return code;
}

const struct command resume_command = {"resume", "resume the jobs that snug suspended", run};
