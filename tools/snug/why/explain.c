/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/why/explain.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

#include "common/conf/describe.h"
#include "common/decision.h"
#include "common/note.h"
#include "common/sched/sched.h"
#include "tools/snug/output.h"
#include "tools/snug/resume/victims.h"
#include "tools/snug/why/preemptor.h"

enum { MOST_JOBS_NAMED = 10 };

struct subject {
    struct inquiry *inquiry;
    const job_info_t *job;
    struct snug_settings settings;
    json_t *facts;
};

__attribute__((format(printf, 2, 3))) static void say(const struct subject *subject,
                                                      const char *format, ...)
{
    char sentence[2 * SNUG_DECISION_SIZE];
    struct snug_text text = snug_text_over(sentence, sizeof(sentence));
    va_list arguments;

    va_start(arguments, format);
    snug_text_vadd(&text, format, arguments);
    va_end(arguments);
    json_array_append_new(json_object_get(subject->facts, "explanation"), json_text(sentence));
}

static struct shown value_in(const char *words, const char *key)
{
    struct shown value = {""};

    snug_words_value(words, key, value.text, sizeof(value.text));
    return shown(value.text);
}

static struct shown shown_time(time_t time)
{
    struct shown result = {""};
    struct tm local;

    if (localtime_r(&time, &local))
        strftime(result.text, sizeof(result.text), "%FT%T", &local);
    return result;
}

static struct shown name_of(const job_info_t *job)
{
    struct shown name;

    if (job->array_task_str)
        snprintf(name.text, sizeof(name.text), "%u_[%s]", job->array_job_id, job->array_task_str);
    else if (job->array_task_id != NO_VAL)
        snprintf(name.text, sizeof(name.text), "%u_%u", job->array_job_id, job->array_task_id);
    else if (job->het_job_id)
        snprintf(name.text, sizeof(name.text), "%u+%u", job->het_job_id, job->het_job_offset);
    else
        snprintf(name.text, sizeof(name.text), "%u", client_job_id(job));
    return name;
}

static const char *meaning_of(const char *reason)
{
    static const char *const meanings[][2] = {
        {"fewest nodes", "No fewer nodes had room for it when it started."},
        {"node count requested", "The request set the number of nodes."},
        {"packed under load",
         "No fewer nodes had room for it when it started. They are filled in turn, since an even "
         "split would scatter the free cores of a busy partition."},
        {"keeping empty nodes whole",
         "It took free cores on partly used nodes, so that empty ones are left for other jobs."},
        {"lightest nodes", "The site's node weights come before using fewer nodes."},
        {"fewest switches", "Spanning fewer switches comes before using fewer nodes."},
        {"safe from preemption", "Keeping off nodes where it could be displaced, or that have GPUs "
                                 "that it did not ask for, comes before using fewer nodes."},
        {"away from GPUs", "Keeping off nodes with GPUs that it did not ask for comes before using "
                           "fewer nodes."},
    };

    for (size_t i = 0; i < sizeof(meanings) / sizeof(meanings[0]); i++) {
        if (strcmp(meanings[i][0], reason) == 0)
            return meanings[i][1];
    }
    return NULL;
}

static void explain_no_layout(const struct subject *subject)
{
    const struct controller *const controller = subject->inquiry->controller;

    if (controller->lacks_wrapper)
        say(subject, "Slurm chose its nodes, because snug's select plugin is not loaded.");
    else if (subject->settings.mode != SNUG_MODE_ENFORCE)
        say(subject, "Slurm chose its layout, because snug has Mode=%s for it.",
            snug_mode_names[subject->settings.mode]);
    else if (subject->settings.layout == SNUG_STYLE_OFF)
        say(subject, "Slurm chose its layout, because snug has Layout=off for it.");
    else
        say(subject, "Slurm chose its layout. snug leaves a job alone that sets its own, as with "
                     "--ntasks-per-socket, --nodelist, --exclusive or --snug-layout=off.");
}

static void explain_layout(const struct subject *subject)
{
    char words[SNUG_DECISION_SIZE];
    uint32_t tasks;
    uint32_t nodes;

    if (!snug_note_read(subject->job->system_comment, SNUG_NOTE_LAYOUT, words, sizeof(words)) ||
        !snug_words_number(words, "tasks", &tasks) || !snug_words_number(words, "nodes", &nodes)) {
        explain_no_layout(subject);
        return;
    }

    struct shown split = value_in(words, "split");
    const struct shown reason = value_in(words, "reason");

    json_object_set_new(subject->facts, "layout",
                        json_pack("{s:I, s:I, s:s, s:s}", "tasks", (json_int_t)tasks, "nodes",
                                  (json_int_t)nodes, "split", split.text, "reason", reason.text));
    for (char *comma; (comma = strchr(split.text, ','));)
        *comma = '+';
    say(subject, "snug put its %u task%s on %u node%s%s%s.", tasks, snug_plural(tasks), nodes,
        snug_plural(nodes), nodes > 1 ? ", as " : "", nodes > 1 ? split.text : "");
    if (meaning_of(reason.text))
        say(subject, "%s", meaning_of(reason.text));
    else
        say(subject, "The reason: %s.", reason.text);
}

static time_t spread_ends(const struct subject *subject)
{
    return snug_spread_ends(&subject->settings, subject->job->eligible_time);
}

static void say_what_ends_the_wait(const struct subject *subject, enum snug_key key)
{
    if (key == SNUG_KEY_JOBS_PER_NODE)
        say(subject, "It can start when jobs on those nodes end, although cores may be free now.");
    else if (key == SNUG_KEY_MAX_SPREAD && spread_ends(subject) != SNUG_NEVER)
        say(subject, "It can start when it fits on so few nodes, or on more from %s (SpreadAfter).",
            shown_time(spread_ends(subject)).text);
    else if (key == SNUG_KEY_MAX_SPREAD)
        say(subject, "It can start when it fits on so few nodes.");
    else if (key == SNUG_KEY_PATIENCE)
        say(subject, "It can start when it fits on so few nodes, or on more from that time.");
    else if (key == SNUG_KEY_CORES_PER_GPU)
        say(subject, "It can start when more cores come free, or when other jobs take those GPUs.");
    else if (key == SNUG_KEY_MIN_RUN_TIME)
        say(subject, "It can preempt that job then, or start when enough jobs have ended.");
    else
        say(subject, "It can start when enough of the jobs in its way have ended.");
}

static void explain_preemptor(const struct subject *subject)
{
    char sentence[SNUG_DECISION_SIZE] = "";
    struct snug_text text = snug_text_over(sentence, sizeof(sentence));

    say_why_it_cannot_preempt(&text, subject->inquiry->controller, subject->job);
    if (text.length)
        say(subject, "%s", sentence);
}

static void explain_wait(const struct subject *subject)
{
    const job_info_t *const job = subject->job;
    char words[SNUG_DECISION_SIZE];
    struct snug_error ignored;
    enum snug_key key;

    snug_note_read(job->system_comment, SNUG_NOTE_STATUS, words, sizeof(words));

    const struct shown rule = value_in(words, "rule");
    const struct shown reason = value_in(words, "reason");
    /* A note outlives a hold, or a later begin time, that has since been put on the job. */
    const bool is_eligible = job->priority != 0 && job->eligible_time <= time(NULL);
    const bool has_run_out = strcmp(rule.text, snug_key_name(SNUG_KEY_MAX_SPREAD)) == 0 &&
                             spread_ends(subject) <= time(NULL);

    json_object_set_new(subject->facts, "slurm_reason", json_text(client_job_reason(job)));
    if (strcmp(value_in(words, "action").text, "wait") != 0 || !is_eligible || has_run_out) {
        say(subject, "No setting of snug's is known to hold it back. Slurm's reason is %s.",
            shown(client_job_reason(job)).text);
        if (is_eligible)
            explain_preemptor(subject);
        return;
    }
    json_object_set_new(subject->facts, "waits_for",
                        json_pack("{s:s, s:s}", "rule", rule.text, "reason", reason.text));
    if (snug_key_named(rule.text, &key, &ignored))
        say(subject, "It waits for the setting %s: %s.", rule.text, reason.text);
    else
        say(subject, "It waits because %s.", reason.text);
    say_what_ends_the_wait(subject, key);
    if (job->start_time > time(NULL))
        say(subject, "Slurm expects it to start by %s.", shown_time(job->start_time).text);
}

static const job_info_t *with_details(const job_info_msg_t *jobs, const job_info_t *job)
{
    for (uint32_t i = 0; i < jobs->record_count; i++) {
        if (client_job_id(&jobs->job_array[i]) == client_job_id(job))
            return &jobs->job_array[i];
    }
    return job;
}

/*
 * Its preemptor, and the jobs that have started on its nodes since it stopped. Returns when the
 * last of them ends, or SNUG_NEVER if that is not known.
 */
static time_t list_jobs_in_the_way(const struct subject *subject, uint32_t preemptor)
{
    struct inquiry *const inquiry = subject->inquiry;
    json_t *const ids = json_array();
    time_t last_end = 0;

    json_object_set_new(subject->facts, "resumes_after", ids);
    if (!inquiry->all_jobs &&
        slurm_load_jobs(0, &inquiry->all_jobs, SHOW_ALL | SHOW_DETAIL) != SLURM_SUCCESS)
        return SNUG_NEVER;

    const job_info_t *const victim = with_details(inquiry->all_jobs, subject->job);

    for (uint32_t i = 0; i < inquiry->all_jobs->record_count; i++) {
        const job_info_t *const other = &inquiry->all_jobs->job_array[i];
        const uint32_t state = other->job_state & JOB_STATE_BASE;
        const bool is_preemptor = client_job_id(other) == preemptor;

        if (state != JOB_RUNNING && !(state == JOB_SUSPENDED && is_preemptor))
            continue;
        if (!is_preemptor && !has_started_on_victim(other, victim))
            continue;
        json_array_append_new(ids, json_integer(client_job_id(other)));
        if (state == JOB_SUSPENDED || other->time_limit == INFINITE)
            last_end = SNUG_NEVER;
        else if (other->end_time > last_end)
            last_end = other->end_time;
        if (json_array_size(ids) > MOST_JOBS_NAMED)
            continue;
        if (state == JOB_SUSPENDED)
            say(subject, "Job %s is suspended itself, and resumes first.", name_of(other).text);
        else
            say(subject, "Job %s %s, and %s%s.", name_of(other).text,
                is_preemptor ? "has its cores" : "has since started on its nodes",
                other->time_limit == INFINITE ? "has no time limit" : "ends by ",
                other->time_limit == INFINITE ? "" : shown_time(other->end_time).text);
    }
    /* Under PrivateData the jobs may not be seen. */
    return last_end ? last_end : SNUG_NEVER;
}

static void explain_suspension(const struct subject *subject)
{
    const job_info_t *const job = subject->job;
    const uint32_t preemptor = snug_state_read(job->system_comment, job->restart_cnt).preemptor;
    const time_t kept_from = snug_cores_kept_from(&subject->settings, job->suspend_time);
    char words[SNUG_DECISION_SIZE];

    if (!preemptor) {
        say(subject, "snug did not suspend it. %s",
            job->priority ? "Slurm's gang scheduler did, and will resume it."
                          : "A person did, and it takes an admin's `scontrol resume` to go on.");
        return;
    }
    snug_note_read(job->system_comment, SNUG_NOTE_STATUS, words, sizeof(words));
    json_object_set_new(subject->facts, "suspended_for", json_integer(preemptor));
    json_object_set_new(subject->facts, "suspended_since", json_integer(job->suspend_time));
    say(subject, "snug suspended it at %s for job %u: %s.", shown_time(job->suspend_time).text,
        preemptor, value_in(words, "reason").text);
    if (subject->inquiry->controller->lacks_wrapper)
        say(subject, "The controller has not loaded snug's select plugin, so it takes an admin's "
                     "`snug resume` to go on.");
    else if (job->priority)
        say(subject,
            "It resumes by itself as soon as its cores are free. Its time limit is paused.");
    else
        say(subject, "A person has since held or suspended it too. It resumes only when its cores "
                     "are free and they have released or resumed it.");

    const time_t resumes_by = list_jobs_in_the_way(subject, preemptor);

    if (resumes_by != SNUG_NEVER && job->priority) {
        json_object_set_new(subject->facts, "resumes_by", json_integer(resumes_by));
        say(subject, "It should resume by %s%s.", shown_time(resumes_by).text,
            kept_from > time(NULL) ? ", unless a further job that may preempt it takes its cores"
                                   : "");
    }
    if (kept_from != SNUG_NEVER)
        say(subject, "From %s no further job may take its cores (MaxSuspendTime).",
            shown_time(kept_from).text);
}

json_t *explain_job(struct inquiry *inquiry, const job_info_t *job)
{
    const uint32_t state = job->job_state & JOB_STATE_BASE;
    const uint32_t suspensions = snug_state_read(job->system_comment, job->restart_cnt).suspensions;
    const struct subject subject = {
        inquiry, job, snug_conf_for_job(inquiry->controller->policy, job->partition, job->qos),
        json_pack("{s:I, s:s, s:s, s:n, s:n, s:n, s:n, s:n, s:n, s:[], s:I, s:[]}", "job_id",
                  (json_int_t)client_job_id(job), "job", name_of(job).text, "state",
                  client_job_state(job), "layout", "waits_for", "slurm_reason", "suspended_for",
                  "suspended_since", "resumes_by", "resumes_after", "suspensions",
                  (json_int_t)suspensions, "explanation")};
    const bool has_nodes = state != JOB_PENDING && job->nodes && *job->nodes;

    say(&subject, "Job %s is %s%s%s.", name_of(job).text, client_job_state(job),
        has_nodes ? " on " : "", has_nodes ? shown(job->nodes).text : "");
    if (state == JOB_PENDING)
        explain_wait(&subject);
    if (state == JOB_SUSPENDED)
        explain_suspension(&subject);
    if (state != JOB_SUSPENDED && suspensions)
        say(&subject, "snug has suspended it %u time%s.", suspensions, snug_plural(suspensions));
    if (has_nodes)
        explain_layout(&subject);
    return subject.facts;
}
