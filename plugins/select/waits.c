/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/waits.h"

#include "plugins/controller/report.h"
#include "plugins/select/state.h"
#include "plugins/select/timer.h"

/* Backfill comes to every waiting job on every pass, and seldom has anything new to tell. */
enum { SECONDS_BETWEEN_CHECKS = 10 };

/* Long enough for the scheduler to come back to the job. */
enum { SECONDS_TRIED_FEATURES_COUNT = 5 };

struct wait {
    uint32_t job_id;
    bool is_noted;
    bool has_advised_victims;
    bool is_of_former_policy;
    char rule[24];         /* the last that was logged; empty if none */
    const void *partition; /* in which the rule holds; NULL if that is not known */
    uint32_t blocker;      /* the job that the note names, or 0 */
    time_t noted_since;
    time_t seconds_held; /* by `rule`, while it was noted before */
    time_t checked_at;
    time_t runs_out_at; /* the rule, or SNUG_NEVER */
    time_t retry_at;
    time_t features_tried_at;
};

static size_t place_of(uint32_t job_id)
{
    size_t low = 0;

    for (size_t high = state.waits.count; low < high;) {
        const size_t middle = low + (high - low) / 2;

        if (state.waits.items[middle].job_id < job_id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct wait *find(uint32_t job_id)
{
    const size_t place = place_of(job_id);

    return place < state.waits.count && state.waits.items[place].job_id == job_id
               ? &state.waits.items[place]
               : NULL;
}

static struct wait *find_or_add(uint32_t job_id)
{
    const size_t place = place_of(job_id);

    if (find(job_id))
        return &state.waits.items[place];
    state.waits.items =
        snug_insert_at(state.waits.items, state.waits.count++, sizeof(struct wait), place);
    state.waits.items[place] =
        (struct wait){.job_id = job_id, .runs_out_at = SNUG_NEVER, .retry_at = SNUG_NEVER};
    return &state.waits.items[place];
}

static int read_saved_wait(void *item, void *unused)
{
    const job_record_t *const job = item;
    char words[SNUG_DECISION_SIZE];

    (void)unused;
    if (snug_note_read(job->system_comment, SNUG_NOTE_STATUS, words, sizeof(words)) &&
        strncmp(words, "action=wait ", strlen("action=wait ")) == 0) {
        struct wait *const wait = find_or_add(job->job_id);
        uint32_t since = (uint32_t)time(NULL);

        snug_words_number(words, "since", &since);
        wait->is_noted = true;
        wait->noted_since = since;
        snug_words_value(words, "rule", wait->rule, sizeof(wait->rule));
    }
    return 0;
}

/* An earlier controller left its notes in the saved jobs. */
static void read_saved_waits(void)
{
    if (!state.waits.are_read && job_list)
        list_for_each(job_list, read_saved_wait, NULL);
    state.waits.are_read = true;
}

static void stop_clock(struct wait *wait, time_t now)
{
    if (wait->is_noted && now > wait->noted_since)
        wait->seconds_held += now - wait->noted_since;
    wait->noted_since = now;
}

/* `job` is NULL if it has been purged. */
static void log_time_held(const job_record_t *job, struct wait *wait, const char *reason)
{
    char words[SNUG_DECISION_SIZE];
    struct snug_text text = snug_text_over(words, sizeof(words));

    stop_clock(wait, job && IS_JOB_FINISHED(job) ? job->end_time : time(NULL));
    if (!job || (!wait->is_noted && !wait->seconds_held))
        return;
    snug_say_action(&text, "held", SNUG_MODE_ENFORCE);
    snug_text_add(&text, " rule=%s after=%llds", wait->rule, (long long)wait->seconds_held);
    snug_say_reason(&text, "%s", reason);
    log_decision(job, words);
    wait->seconds_held = 0;
}

static void remove_note(struct wait *wait)
{
    job_record_t *const job = wait->is_noted ? find_job_record(wait->job_id) : NULL;

    if (job)
        set_note(job, SNUG_NOTE_STATUS, NULL);
    stop_clock(wait, time(NULL));
    wait->is_noted = false;
}

static void say_wait(struct snug_text *text, const struct snug_wait *cause, enum snug_mode mode)
{
    snug_say_action(text, "wait", mode);
    snug_text_add(text, " rule=%s", cause->rule);
    snug_say_reason(text, "%s", cause->reason);
}

static bool is_new_rule(const struct wait *wait, const struct snug_wait *cause)
{
    return wait->is_of_former_policy || strcmp(wait->rule, cause->rule) != 0;
}

static void set_rule(struct wait *wait, const struct snug_wait *cause)
{
    snprintf(wait->rule, sizeof(wait->rule), "%s", cause->rule);
    wait->is_of_former_policy = false;
}

static void report(job_record_t *job, struct wait *wait, const struct snug_wait *cause)
{
    const bool is_new = is_new_rule(wait, cause);
    char words[SNUG_DECISION_SIZE];
    struct snug_text text = snug_text_over(words, sizeof(words));

    wait->partition = job->part_ptr;
    if (wait->is_noted && !is_new && wait->runs_out_at == cause->until &&
        wait->blocker == cause->job)
        return;
    if (strcmp(wait->rule, cause->rule) != 0)
        log_time_held(job, wait, "another rule holds it back");
    stop_clock(wait, time(NULL));
    wait->blocker = cause->job;
    wait->runs_out_at = cause->until;
    say_wait(&text, cause, SNUG_MODE_ENFORCE);
    if (is_new)
        log_decision(job, words);
    /* From Slurm 23.11 on, every reconfigure starts a new controller, which goes on counting. */
    snug_text_add(&text, " since=%lld", (long long)(wait->noted_since - wait->seconds_held));
    set_note(job, SNUG_NOTE_STATUS, words);
    set_rule(wait, cause);
    wait->is_noted = true;
}

static bool was_just_checked(const struct job_test *test, const struct wait *wait)
{
    const time_t now = test->query.question.now;
    /* Backfill asks about a job for one moment after another. */
    const bool is_repeat = state.waits.last_job == test->job->job_id &&
                           state.waits.last_partition == test->job->part_ptr &&
                           state.waits.last_at == now;

    state.waits.last_job = test->job->job_id;
    state.waits.last_partition = test->job->part_ptr;
    state.waits.last_at = now;
    return is_repeat || (wait && wait->is_noted && now < wait->checked_at + SECONDS_BETWEEN_CHECKS);
}

void waits_explain(struct job_test *test)
{
    job_record_t *const job = test->job;
    const bool is_to_start = test->call.mode == SELECT_MODE_RUN_NOW;

    if (!is_from_a_scheduler(test))
        return;
    read_saved_waits();

    struct wait *wait = find(job->job_id);
    const bool checks = is_to_start || !was_just_checked(test, wait);
    const struct snug_wait cause = checks ? snug_explain(&test->decision) : snug_as_under_slurm;
    const time_t retry_at = test->decision.retry_at;

    if (!wait && !cause.rule && retry_at == SNUG_NEVER)
        return;
    wait = find_or_add(job->job_id);
    wait->retry_at = MIN(wait->retry_at, retry_at);
    if (checks)
        wait->checked_at = test->query.question.now;
    if (cause.rule)
        report(job, wait, &cause);
    else if (checks && (!job->part_ptr_list || wait->partition == job->part_ptr))
        remove_note(wait);
    timer_wake_at(wait->retry_at);
}

bool waits_tries_other_features(const job_record_t *job)
{
    const time_t now = time(NULL);

    read_saved_waits();

    struct wait *const wait = find_or_add(job->job_id);

    if (now > wait->features_tried_at + SECONDS_TRIED_FEATURES_COUNT)
        wait->features_tried_at = now;
    return now == wait->features_tried_at;
}

bool waits_advice_is_due(const struct job_test *test)
{
    read_saved_waits();

    const struct wait *const wait = find(test->job->job_id);

    return !wait || (!wait->has_advised_victims &&
                     test->query.question.now >= wait->checked_at + SECONDS_BETWEEN_CHECKS);
}

void waits_note_advice(const job_record_t *job, bool has_victims, const struct snug_wait *cause)
{
    struct wait *const wait = find_or_add(job->job_id);
    char words[SNUG_DECISION_SIZE];
    struct snug_text text = snug_text_over(words, sizeof(words));

    wait->has_advised_victims = has_victims;
    wait->checked_at = time(NULL);
    if (!cause->rule || !is_new_rule(wait, cause))
        return;
    set_rule(wait, cause);
    say_wait(&text, cause, SNUG_MODE_ADVISE);
    log_decision(job, words);
}

void waits_drop(const job_record_t *job)
{
    struct wait *const wait = find(job->job_id);

    if (!wait)
        return;
    log_time_held(job, wait, "it starts");
    snug_remove_at(state.waits.items, state.waits.count--, sizeof(*wait), place_of(job->job_id));
}

void waits_drop_ended(void)
{
    size_t kept = 0;

    for (size_t i = 0; i < state.waits.count; i++) {
        const job_record_t *const job = find_job_record(state.waits.items[i].job_id);

        if (job && IS_JOB_PENDING(job))
            state.waits.items[kept++] = state.waits.items[i];
        else
            log_time_held(job, &state.waits.items[i], "it has left the queue");
    }
    state.waits.count = kept;
}

void waits_reconsider_all(void)
{
    read_saved_waits();
    /* Each stays for the time that it has lost, which is logged when its wait is over. */
    for (size_t i = 0; i < state.waits.count; i++) {
        struct wait *const wait = &state.waits.items[i];

        remove_note(wait);
        wait->is_of_former_policy = true;
        wait->has_advised_victims = false;
        wait->partition = NULL;
        wait->checked_at = 0;
        wait->runs_out_at = wait->retry_at = SNUG_NEVER;
    }
}

time_t waits_retry_due(time_t now)
{
    time_t next = SNUG_NEVER;
    bool is_any_due = false;

    for (size_t i = 0; i < state.waits.count; i++) {
        struct wait *const wait = &state.waits.items[i];

        if (wait->runs_out_at <= now)
            remove_note(wait);
        if (wait->retry_at <= now) {
            is_any_due = true;
            wait->retry_at = SNUG_NEVER;
        }
        next = MIN(next, wait->retry_at);
    }
    if (is_any_due) {
        /* Backfill sleeps for as long as no job has changed. */
        last_job_update = now;
        queue_job_scheduler();
    }
    return next;
}
