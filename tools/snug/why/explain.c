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
#include "tools/snug/site/job_totals.h"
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

static struct shown shown_time(time_t time)
{
    struct shown result = {""};
    struct tm local;

    if (localtime_r(&time, &local))
        strftime(result.text, sizeof(result.text), "%FT%T", &local);
    return result;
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
    char words[SNUG_DECISION_SIZE];

    snug_note_read(subject->job->system_comment, SNUG_NOTE_START, words, sizeof(words));
    if (*shown_value(words, "left_for").text) {
        json_object_set_new(subject->facts, "left_to_slurm_for",
                            json_text(shown_value(words, "left_for").text));
        say(subject, "Slurm chose its layout. snug left it alone for %s: %s.",
            shown_value(words, "left_for").text, shown_value(words, "reason").text);
    } else if (controller->lacks_wrapper)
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

    struct shown split = shown_value(words, "split");
    const struct shown reason = shown_value(words, "reason");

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

static void explain_bill(const struct subject *subject)
{
    char words[SNUG_DECISION_SIZE];
    uint32_t asked;

    if (!snug_note_read(subject->job->system_comment, SNUG_NOTE_START, words, sizeof(words)) ||
        !snug_words_number(words, "asked", &asked))
        return;
    json_object_set_new(subject->facts, "cpus_asked", json_integer(asked));
    say(subject,
        "It asked for %u CPU%s, and is billed %u: under a cap of 1, FillNode gives it the "
        "other cores of its nodes.",
        asked, snug_plural(asked), subject->job->num_cpus);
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

    json_object_set_new(subject->facts, "slurm_reason", json_text(client_job_reason(job)));
    if (!is_held_back(subject->inquiry->controller->policy, job, words)) {
        say(subject, "No setting of snug's is known to hold it back. Slurm's reason is %s.",
            shown(client_job_reason(job)).text);
        if (job->priority != 0 && job->eligible_time <= time(NULL))
            explain_preemptor(subject);
        return;
    }

    const struct shown rule = shown_value(words, "rule");
    const struct shown reason = shown_value(words, "reason");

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

const job_info_msg_t *all_jobs_of(struct inquiry *inquiry)
{
    if (!inquiry->all_jobs)
        slurm_load_jobs(0, &inquiry->all_jobs, SHOW_ALL | SHOW_DETAIL);
    return inquiry->all_jobs;
}

static void list_victims(const struct subject *subject)
{
    const job_info_msg_t *const jobs = all_jobs_of(subject->inquiry);
    json_t *const ids = json_object_get(subject->facts, "victims");

    for (uint32_t i = 0; jobs && i < jobs->record_count; i++) {
        const job_info_t *const other = &jobs->job_array[i];

        if ((other->job_state & JOB_STATE_BASE) != JOB_SUSPENDED ||
            snug_state_read(other->system_comment, other->restart_cnt).preemptor !=
                client_job_id(subject->job))
            continue;
        json_array_append_new(ids, json_integer(client_job_id(other)));
        if (json_array_size(ids) <= MOST_JOBS_NAMED)
            say(subject, "Job %s on %s, with %u CPU%s, is suspended for it.",
                name_of_job(other).text, shown(other->nodes).text, other->num_cpus,
                snug_plural(other->num_cpus));
    }
    if (json_array_size(ids) > MOST_JOBS_NAMED)
        say(subject, "So are %zu more.", json_array_size(ids) - MOST_JOBS_NAMED);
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
    if (!all_jobs_of(inquiry))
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
            say(subject, "Job %s is suspended itself, and resumes first.", name_of_job(other).text);
        else
            say(subject, "Job %s %s, and %s%s.", name_of_job(other).text,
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
        preemptor, shown_value(words, "reason").text);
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
        json_pack("{s:I, s:s, s:s, s:n, s:n, s:n, s:n, s:n, s:n, s:n, s:n, s:[], s:[], s:I, s:[]}",
                  "job_id", (json_int_t)client_job_id(job), "job", name_of_job(job).text, "state",
                  client_job_state(job), "layout", "waits_for", "slurm_reason", "suspended_for",
                  "suspended_since", "resumes_by", "left_to_slurm_for", "cpus_asked", "victims",
                  "resumes_after", "suspensions", (json_int_t)suspensions, "explanation")};
    const bool has_nodes = state != JOB_PENDING && job->nodes && *job->nodes;

    say(&subject, "Job %s is %s%s%s.", name_of_job(job).text, client_job_state(job),
        has_nodes ? " on " : "", has_nodes ? shown(job->nodes).text : "");
    if (state == JOB_PENDING)
        explain_wait(&subject);
    if (state == JOB_SUSPENDED)
        explain_suspension(&subject);
    if (state != JOB_SUSPENDED && suspensions)
        say(&subject, "snug has suspended it %u time%s.", suspensions, snug_plural(suspensions));
    if ((state == JOB_RUNNING || state == JOB_SUSPENDED) &&
        controller_has_snug_preemption(inquiry->controller))
        list_victims(&subject);
    if (has_nodes) {
        explain_layout(&subject);
        explain_bill(&subject);
    }
    return subject.facts;
}
