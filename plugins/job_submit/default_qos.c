/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/job_submit/default_qos.h"

#include "plugins/controller/policy.h"
#include "plugins/controller/report.h"
#include "plugins/job_submit/marks.h"
#include "plugins/job_submit/qos.h"

/* An update's own user_id is not the job's. */
static struct qos_user user_of(const struct submission *submission)
{
    const job_desc_msg_t *const request = submission->request;
    const job_record_t *const job = submission->job;

    return (struct qos_user){job ? job->user_id : request->user_id,
                             job && !request->account ? job->account : request->account};
}

static struct snug_settings settings_in(const part_record_t *partition)
{
    return snug_conf_for_job(policy_in_force(), partition->name, NULL);
}

static const char *usable_default(struct qos_user user, const part_record_t *partition)
{
    const struct snug_settings settings = settings_in(partition);

    return settings.default_qos && settings.mode != SNUG_MODE_OFF &&
                   may_use_qos(user, partition, settings.default_qos)
               ? settings.default_qos
               : NULL;
}

/* A job has one QOS for all its partitions, so they must agree on it. Else NULL. */
static const char *agreed_default(struct submission *submission, enum snug_mode *mode)
{
    const part_record_t *with_default = NULL;
    const char *agreed = NULL;
    bool all_agree = true;

    for (uint32_t i = 0; i < submission->partition_count; i++) {
        const char *const own = usable_default(user_of(submission), submission->partitions[i]);

        if (own && !agreed) {
            agreed = own;
            with_default = submission->partitions[i];
        }
        all_agree &= own && xstrcasecmp(own, agreed) == 0;
        if (own)
            *mode = MAX(*mode, settings_in(submission->partitions[i]).mode);
    }
    if (agreed && !all_agree && *mode == SNUG_MODE_ENFORCE)
        snug_fail(&submission->notice,
                  "the job does not get QOS %s, the default of partition %s, because its other "
                  "partitions have another. For that QOS, give --partition=%s alone, or --qos=%s",
                  agreed, with_default->name, with_default->name, agreed);
    return all_agree ? agreed : NULL;
}

static void set_qos(const struct submission *submission, const char *qos, enum snug_mode mode,
                    bool is_default)
{
    job_desc_msg_t *const request = submission->request;
    char words[SNUG_DECISION_SIZE];
    struct snug_text text = snug_text_over(words, sizeof(words));

    snug_text_add(&text, " qos=%s", qos);
    snug_say_reason(&text, "%s partition %s", is_default ? "DefaultQOS of" : "its usual QOS in",
                    submission->partitions[0]->name);
    submission_log(submission, "qos", mode, words);
    if (mode != SNUG_MODE_ENFORCE)
        return;
    request->qos = xstrdup(qos);
    if (submission->job)
        set_mark(&request->spank_job_env, &request->spank_job_env_size, NEW_QOS_MARK, 1);
}

static void follow_partition(struct submission *submission)
{
    const job_record_t *const job = submission->job;
    const char *const present = job->qos_ptr->name;
    const struct snug_settings before = settings_in(job->part_ptr);
    const bool has_default = xstrcasecmp(before.default_qos, present) == 0;
    char *usual_before = usual_qos((struct qos_user){job->user_id, job->account}, job->part_ptr);
    char *usual = usual_qos(user_of(submission), submission->partitions[0]);
    enum snug_mode mode = SNUG_MODE_ENFORCE;

    if (has_default || xstrcasecmp(usual_before, present) == 0) {
        const char *const agreed = agreed_default(submission, &mode);

        if (agreed && xstrcasecmp(agreed, present) != 0)
            set_qos(submission, agreed, mode, true);
        else if (!agreed && has_default && usual && before.mode != SNUG_MODE_OFF &&
                 xstrcasecmp(usual, present) != 0)
            set_qos(submission, usual, before.mode, false);
    }
    xfree(usual_before);
    xfree(usual);
}

void apply_default_qos(struct submission *submission)
{
    job_desc_msg_t *const request = submission->request;
    job_record_t *const job = submission->job;
    enum snug_mode mode = SNUG_MODE_ENFORCE;

    if (!submission->partition_count || !snug_conf_scopes(policy_in_force(), SNUG_KEY_DEFAULT_QOS))
        return;
    if (request->qos) {
        if (snug_conf_enforces(policy_in_force()))
            set_mark(job ? &job->spank_job_env : &request->spank_job_env,
                     job ? &job->spank_job_env_size : &request->spank_job_env_size, OWN_QOS_MARK,
                     *request->qos != '\0');
    } else if (!job) {
        const char *const agreed = agreed_default(submission, &mode);

        if (agreed)
            set_qos(submission, agreed, mode, true);
    } else if (request->partition && job->qos_ptr && job->part_ptr &&
               !read_mark(job->spank_job_env, job->spank_job_env_size, OWN_QOS_MARK)) {
        follow_partition(submission);
    }
}

void undo_default_qos(job_desc_msg_t *update)
{
    if (!read_mark(update->spank_job_env, update->spank_job_env_size, NEW_QOS_MARK))
        return;
    xfree(update->qos);
    set_mark(&update->spank_job_env, &update->spank_job_env_size, NEW_QOS_MARK, 0);
}
