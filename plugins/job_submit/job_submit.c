/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The entry points of job_submit/snug: it checks snug's options, then lays the job out. */
#include <errno.h>
#include <pthread.h>

#include "plugins/controller/policy.h"
#include "plugins/controller/report.h"
#include "plugins/job_submit/default_qos.h"
#include "plugins/job_submit/rewrite.h"
#include "plugins/job_submit/screen.h"

const char plugin_name[] = "snug job submit plugin";
const char plugin_type[] = "job_submit/snug";
const uint32_t plugin_version = SLURM_VERSION_NUMBER;

int init(void);
int fini(void);
int job_submit(job_desc_msg_t *request, uint32_t submitter, char **message);
int job_modify(job_desc_msg_t *request, job_record_t *job,
               uint32_t submitter JOB_MODIFY_MESSAGE_PARAMETER);

/* Some releases run submissions side by side. */
static pthread_mutex_t policy_mutex = PTHREAD_MUTEX_INITIALIZER;

int init(void)
{
    policy_start_following();
    return SLURM_SUCCESS;
}

int fini(void)
{
    policy_release();
    return SLURM_SUCCESS;
}

static bool is_enforced(const struct submission *submission)
{
    for (uint32_t i = 0; i < submission->partition_count; i++) {
        if (submission_settings(submission, i).mode == SNUG_MODE_ENFORCE)
            return true;
    }
    return false;
}

/* A cap is never silently ignored, so it must be allowed wherever the job may start. */
static bool check_users_cap(const struct submission *submission, struct snug_error *fault)
{
    const bool has_cap = submission->options.jobs_per_node != SNUG_UNLIMITED;

    if (!has_cap && !submission->options.own_jobs_per_node)
        return true;
    for (uint32_t i = 0; has_cap && i < submission->partition_count; i++) {
        const struct snug_settings settings = submission_settings(submission, i);

        if (settings.mode == SNUG_MODE_ENFORCE && !settings.user_jobs_per_node)
            return snug_fail(fault,
                             "--snug-jobs-per-node is not allowed in partition %s: it needs "
                             "UserJobsPerNode=yes in snug.conf, for the cluster, partition or QOS",
                             submission->partitions[i]->name);
    }
    return wrapper_is_active() ||
           snug_fail(fault,
                     "--snug-%sjobs-per-node cannot be enforced, because the controller has "
                     "not loaded snug's select plugin",
                     has_cap ? "" : "own-");
}

/* An earlier plugin may have left the user a message too. */
static void tell_user(char **message, const char *text)
{
    if (message && *text)
        xstrfmtcat(*message, "%ssnug: %s", *message ? "\n" : "", text);
}

static int refuse(const struct submission *submission, const struct snug_error *fault,
                  char **message)
{
    char words[SNUG_DECISION_SIZE];
    struct snug_text text = snug_text_over(words, sizeof(words));

    snug_say_reason(&text, "%s", fault->text);
    submission_log(submission, "refuse", SNUG_MODE_ENFORCE, words);
    tell_user(message, fault->text);
    return ESLURM_NOT_SUPPORTED;
}

static int examine(job_desc_msg_t *request, job_record_t *job, bool is_from_operator,
                   char **message)
{
    struct submission submission;
    struct snug_error fault;
    int result = SLURM_SUCCESS;

    pthread_mutex_lock(&policy_mutex);
    policy_follow();
    if (policy_in_force()) {
        submission_open(&submission, request, job);
        apply_default_qos(&submission);

        /* An update cannot change the options, only move the job to where they are not allowed. */
        const bool is_well_formed = submission_read_qos_and_options(&submission, &fault) || job;
        const bool moves = !job || request->partition || request->qos;

        submission.is_from_operator = is_from_operator;
        if (is_enforced(&submission) &&
            (!is_well_formed || (moves && !check_users_cap(&submission, &fault))))
            result = refuse(&submission, &fault, message);
        else
            rewrite_layout(&submission);
        if (result == SLURM_SUCCESS)
            tell_user(message, submission.notice.text);
        submission_close(&submission);
    }
    pthread_mutex_unlock(&policy_mutex);
    return result;
}

/* In every mode, because the log is all that Mode=advise produces. */
static int screen(job_desc_msg_t *request, job_record_t *job, char **message)
{
    const struct submission submission = {.request = request, .job = job};
    struct snug_error fault;

    return screen_request(request, &fault) ? SLURM_SUCCESS : refuse(&submission, &fault, message);
}

int job_submit(job_desc_msg_t *request, uint32_t submitter, char **message)
{
    const int result = screen(request, NULL, message);

    (void)submitter;
    return result == SLURM_SUCCESS ? examine(request, NULL, false, message) : result;
}

static bool changes_placement(const job_desc_msg_t *request)
{
    struct job_view changes = {0};

    return view_apply(&changes, request) || request->partition || request->qos ||
           request->tres_per_task || request->tres_per_job;
}

static int examine_update(job_desc_msg_t *request, job_record_t *job, uint32_t submitter,
                          char **message)
{
    const bool is_operator = validate_operator(submitter);
    /* Slurm checks who is asking only after this call. */
    const bool may_update =
        submitter == job->user_id || is_operator || coordinates_account(submitter, job->account);

    rewrite_undo(request);
    undo_default_qos(request);
    if (!may_update)
        return SLURM_SUCCESS;

    const int result = screen(request, job, message);

    if (result != SLURM_SUCCESS || !IS_JOB_PENDING(job) || !job->details ||
        !changes_placement(request))
        return result;
    return examine(request, job, is_operator, message);
}

int job_modify(job_desc_msg_t *request, job_record_t *job,
               uint32_t submitter JOB_MODIFY_MESSAGE_PARAMETER)
{
    const int result = examine_update(request, job, submitter, JOB_MODIFY_MESSAGE);

    /* Without accounting, Slurm returns errno as the status of a new partition or account. */
    errno = 0;
    return result;
}
