/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/why/explain.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

#include "common/array.h"
#include "common/conf/describe.h"
#include "common/decision.h"
#include "common/note.h"
#include "common/rules/max_spread.h"
#include "plugins/compat/loaded_jobs.h"
#include "tools/snug/output.h"
#include "tools/snug/site/job_totals.h"
#include "tools/snug/site/loans.h"
#include "tools/snug/why/preemptor.h"
#include "tools/snug/why/resources.h"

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
    else if (key == SNUG_KEY_MEMORY_PER_GPU)
        say(subject,
            "It can start when more memory comes free, or when other jobs take those GPUs.");
    else if (key == SNUG_KEY_MIN_RUN_TIME)
        say(subject, "It can preempt that job then, or start when enough jobs have ended.");
    else
        say(subject, "It can start when enough of the jobs in its way have ended.");
}

static void say_rule(const struct subject *subject, const char *rule, const char *reason)
{
    struct snug_error ignored;
    enum snug_key key;

    if (strcmp(rule, "OwnJobsPerNode") == 0) {
        say(subject, "It waits for its option --snug-own-jobs-per-node: %s.", reason);
        say(subject, "It can start when some of those jobs end, although cores may be free now.");
        return;
    }
    if (strcmp(rule, snug_key_name(SNUG_KEY_LEND_GPUS)) == 0) {
        say(subject, "It is to borrow a GPU (%s): %s.", rule, reason);
        say(subject, "It can start as soon as the GPU is empty.");
        return;
    }
    if (snug_key_named(rule, &key, &ignored))
        say(subject, "It waits for the setting %s: %s.", rule, reason);
    else
        say(subject, "It waits because %s.", reason);
    say_what_ends_the_wait(subject, key);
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

    json_object_set_new(subject->facts, "slurm_reason", json_text(client_job_reason(job)));
    if (!is_exact(subject->inquiry->controller->policy, job, words)) {
        say(subject, "No setting of snug's is known to hold it back. Slurm's reason is %s.",
            shown(client_job_reason(job)).text);
        explain_resources(&subject->inquiry->snapshot, subject->inquiry->controller, job,
                          subject->facts);
        if (job->priority != 0 && job->eligible_time <= time(NULL))
            explain_preemptor(subject);
        return;
    }

    const struct shown rule = shown_value(words, "rule");
    const struct shown reason = shown_value(words, "reason");

    json_object_set_new(subject->facts, "waits_for",
                        json_pack("{s:s, s:s}", "rule", rule.text, "reason", reason.text));
    say_rule(subject, rule.text, reason.text);
    if (job->start_time > time(NULL))
        say(subject, "Slurm expects it to start by %s.", shown_time(job->start_time).text);
}

const job_info_msg_t *all_jobs_of(struct inquiry *inquiry)
{
    if (!inquiry->all_jobs &&
        slurm_load_jobs(0, &inquiry->all_jobs, SHOW_ALL | SHOW_DETAIL) == SLURM_SUCCESS)
        inquiry->index = job_index_create(inquiry->all_jobs);
    return inquiry->all_jobs;
}

void inquiry_release(struct inquiry *inquiry)
{
    snapshot_release(&inquiry->snapshot);
    job_index_destroy(inquiry->index);
    free_loaded_jobs(inquiry->all_jobs);
}

static void tell_of_loan(const struct subject *subject, const job_info_t *lender, bool in_words)
{
    if (loan_of(lender).stage == SNUG_LOAN_NONE)
        return;
    json_array_append_new(json_object_get(subject->facts, "loans"), loan_as_json(lender));
    if (in_words)
        say(subject, "%s", shown_loan(lender).text);
}

static void list_victims(const struct subject *subject)
{
    if (!all_jobs_of(subject->inquiry))
        return;

    const struct job_list victims =
        jobs_suspended_for(subject->inquiry->index, client_job_id(subject->job));
    json_t *const ids = json_object_get(subject->facts, "victims");

    for (size_t i = 0; i < victims.count; i++) {
        const job_info_t *const victim = victims.items[i];

        json_array_append_new(ids, json_integer(client_job_id(victim)));
        if (i < MOST_JOBS_NAMED)
            say(subject, "Job %s on %s, with %u CPU%s, is suspended for it.",
                name_of_job(victim).text, shown(victim->nodes).text, victim->num_cpus,
                snug_plural(victim->num_cpus));
        tell_of_loan(subject, victim, i < MOST_JOBS_NAMED);
    }
    if (victims.count > MOST_JOBS_NAMED)
        say(subject, "So are %zu more.", victims.count - MOST_JOBS_NAMED);
    free(victims.items);
}

/* Returns when the last of them ends, or SNUG_NEVER if that is not known. */
static time_t list_jobs_in_the_way(const struct subject *subject, uint32_t preemptor)
{
    struct inquiry *const inquiry = subject->inquiry;
    json_t *const ids = json_object_get(subject->facts, "resumes_after");
    const char *const borrowed =
        loan_of(subject->job).stage == SNUG_LOAN_LENT ? "has its GPU" : "has its cores";
    time_t last_end = 0;

    if (!all_jobs_of(inquiry))
        return SNUG_NEVER;

    const struct job_list others = jobs_in_the_way(inquiry->index, subject->job, preemptor);

    for (size_t i = 0; i < others.count; i++) {
        const job_info_t *const other = others.items[i];
        const uint32_t state = other->job_state & JOB_STATE_BASE;
        const bool is_preemptor = client_job_id(other) == preemptor;

        json_array_append_new(ids, json_integer(client_job_id(other)));
        if (state == JOB_SUSPENDED || other->time_limit == INFINITE)
            last_end = SNUG_NEVER;
        else if (other->end_time > last_end)
            last_end = other->end_time;
        if (i >= MOST_JOBS_NAMED)
            continue;
        if (state == JOB_SUSPENDED)
            say(subject, "Job %s is suspended itself, and resumes first.", name_of_job(other).text);
        else
            say(subject, "Job %s %s, and %s%s.", name_of_job(other).text,
                is_preemptor ? borrowed : "has since started on its nodes",
                other->time_limit == INFINITE ? "has no time limit" : "ends by ",
                other->time_limit == INFINITE ? "" : shown_time(other->end_time).text);
    }
    free(others.items);
    /* Under PrivateData the list can be empty. */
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

    const bool resumes_by_itself = !snug_is_stopped_by_hand(
        job->priority, job->state_reason == WAIT_HELD || job->state_reason == WAIT_HELD_USER);

    snug_note_read(job->system_comment, SNUG_NOTE_STATUS, words, sizeof(words));
    json_object_set_new(subject->facts, "suspended_for", json_integer(preemptor));
    json_object_set_new(subject->facts, "suspended_since", json_integer(job->suspend_time));
    say(subject, "snug suspended it at %s for job %u: %s.", shown_time(job->suspend_time).text,
        preemptor, shown_value(words, "reason").text);
    if (subject->inquiry->controller->lacks_wrapper)
        say(subject, "The controller has not loaded snug's select plugin, so it takes an admin's "
                     "`snug resume` to go on.");
    else if (resumes_by_itself)
        say(subject,
            "It resumes by itself as soon as its cores %sare free. Its time limit is paused.",
            loan_of(job).stage == SNUG_LOAN_LENT ? "and its GPU " : "");
    else
        say(subject, "A person has since suspended it too. It resumes only when its cores are free "
                     "and they have resumed it.");

    const time_t resumes_by = list_jobs_in_the_way(subject, preemptor);

    if (resumes_by != SNUG_NEVER && resumes_by_itself) {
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
        json_pack("{s:I, s:s, s:s, s:n, s:n, s:n, s:n, s:n, s:n, s:n, s:n, s:[], s:[], s:[], s:[], "
                  "s:I, s:[]}",
                  "job_id", (json_int_t)client_job_id(job), "job", name_of_job(job).text, "state",
                  client_job_state(job), "layout", "waits_for", "slurm_reason", "suspended_for",
                  "suspended_since", "resumes_by", "left_to_slurm_for", "cpus_asked", "victims",
                  "resumes_after", "fragments", "loans", "suspensions", (json_int_t)suspensions,
                  "explanation")};
    const bool has_nodes = state != JOB_PENDING && job->nodes && *job->nodes;

    say(&subject, "Job %s is %s%s%s.", name_of_job(job).text, client_job_state(job),
        has_nodes ? " on " : "", has_nodes ? shown(job->nodes).text : "");
    if (state == JOB_PENDING)
        explain_wait(&subject);
    tell_of_loan(&subject, job, true);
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
