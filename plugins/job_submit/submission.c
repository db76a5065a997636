/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/job_submit/submission.h"

#include <string.h>

#include "plugins/controller/policy.h"
#include "plugins/controller/report.h"
#include "plugins/job_submit/qos.h"

static const char *partition_names(const job_desc_msg_t *request, const job_record_t *job)
{
    if (request->partition)
        return request->partition;
    if (job)
        return job->partition;

    const slurmctld_resv_t *const reservation =
        request->reservation ? find_resv_name(request->reservation) : NULL;

    if (reservation && reservation->partition)
        return reservation->partition;
    return default_part_loc ? default_part_loc->name : NULL;
}

static void find_partitions(struct submission *submission)
{
    char *names = xstrdup(partition_names(submission->request, submission->job));
    const uint32_t most = (uint32_t)list_count(part_list);
    char *rest = NULL;

    submission->partitions = xcalloc(most + 1, sizeof(part_record_t *));
    for (char *name = names ? strtok_r(names, ",", &rest) : NULL; name;
         name = strtok_r(NULL, ",", &rest)) {
        part_record_t *const partition = find_part_record(name);
        uint32_t place = 0;

        if (!partition) {
            submission->partition_count = 0;
            break;
        }
        while (place < submission->partition_count && submission->partitions[place] != partition)
            place++;
        submission->partitions[place] = partition;
        submission->partition_count += place == submission->partition_count;
    }
    xfree(names);
}

static bool has_qos_lines(const struct snug_conf *conf)
{
    for (size_t i = 0; i < conf->rule_count; i++) {
        if (conf->rules[i].scope == SNUG_SCOPE_QOS)
            return true;
    }
    return false;
}

/* The script's srun would still start the old number of tasks, and fail for lack of CPUs. */
static bool must_keep_cpus(const job_record_t *job, const struct job_view *view)
{
    return view->tasks && !view->cpus && keeps_submitted_ntasks(job) &&
           (uint64_t)view->tasks * MAX(view->cpus_per_task, 1) < job->details->min_cpus;
}

void submission_open(struct submission *submission, job_desc_msg_t *request, job_record_t *job)
{
    *submission = (struct submission){.request = request, .job = job};
    if (job)
        submission->view = view_of_record(job);
    view_apply(&submission->view, request);
    if (job && must_keep_cpus(job, &submission->view)) {
        submission->view.tasks = 0;
        submission->view.cpus = job->details->min_cpus;
    }
    find_partitions(submission);
}

bool submission_read_qos_and_options(struct submission *submission, struct snug_error *fault)
{
    const job_desc_msg_t *const request = submission->request;
    const job_record_t *const job = submission->job;

    if (request->qos && *request->qos)
        submission->qos = xstrdup(request->qos);
    else if (job && job->qos_ptr)
        submission->qos = xstrdup(job->qos_ptr->name);
    else if (submission->partition_count && has_qos_lines(policy_in_force()))
        submission->qos = usual_qos((struct qos_user){request->user_id, request->account},
                                    submission->partitions[0]);

    const uint32_t variables = job ? job->spank_job_env_size : request->spank_job_env_size;

    if (!read_user_options(job ? job->spank_job_env : request->spank_job_env, variables,
                           &submission->options, fault))
        return false;
    return variables <= MOST_SPANK_VARIABLES ||
           snug_fail(fault, "the job's SPANK environment has more than the limit of %d variables",
                     MOST_SPANK_VARIABLES);
}

void submission_close(struct submission *submission)
{
    xfree(submission->partitions);
    xfree(submission->qos);
}

struct snug_settings submission_settings(const struct submission *submission, uint32_t partition)
{
    return settings_for(&submission->options, submission->partitions[partition], submission->qos);
}

void submission_log(const struct submission *submission, const char *action, enum snug_mode mode,
                    const char *details)
{
    char words[2 * SNUG_DECISION_SIZE];
    struct snug_text text = snug_text_over(words, sizeof(words));

    snug_say_action(&text, action, mode);
    if (!submission->job) {
        snug_text_add(&text, " user=%s name=%s", uid_to_string_cached(submission->request->user_id),
                      snug_quote(submission->request->name).text);
    }
    snug_text_add(&text, "%s", details);
    log_decision(submission->job, words);
}
