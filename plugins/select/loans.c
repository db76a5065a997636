/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/loans.h"

#include "plugins/controller/preemption.h"
#include "plugins/controller/report.h"
#include "plugins/select/loan_counts.h"
#include "plugins/select/loan_wake.h"
#include "plugins/select/sync.h"
#include "plugins/select/timer.h"
#include "src/slurmctld/job_scheduler.h"

/* The node's own limits are shorter, so these pass only if it is silent. */
enum { SECONDS_ASKED = 300, SECONDS_RECALLED = 900, LONGEST_PAUSE = 30 };

static struct open_loan *find(uint32_t job_id)
{
    for (size_t i = 0; i < state.loans.count; i++) {
        if (state.loans.items[i].job_id == job_id)
            return &state.loans.items[i];
    }
    return NULL;
}

static void close_loan(uint32_t job_id)
{
    struct open_loan *const open = find(job_id);

    if (open)
        *open = state.loans.items[--state.loans.count];
    loan_wake_has_failed(job_id);
}

static void open_loan(const job_record_t *job, const struct snug_loan *loan)
{
    const bool is_lent =
        loan->stage == SNUG_LOAN_LENT && IS_JOB_SUSPENDED(job) && suspension_state(job).preemptor;

    close_loan(job->job_id);
    SNUG_APPEND(state.loans, (struct open_loan){.job_id = job->job_id,
                                                .node = (uint32_t)bit_ffs(job->node_bitmap),
                                                .gpu = loan->gpu,
                                                .is_lent = is_lent,
                                                .is_counted = !is_lent});
    timer_wake_at(0);
}

static void enter(job_record_t *job, struct snug_loan loan, enum snug_loan_stage stage)
{
    char words[SNUG_DECISION_SIZE];
    struct snug_text text = snug_text_over(words, sizeof(words));
    const bool changes_memory = loan.stage < SNUG_LOAN_EMPTIED || stage < SNUG_LOAN_EMPTIED;

    loan.stage = stage;
    loan.since = time(NULL);
    loan.request += stage == SNUG_LOAN_ASKED || stage == SNUG_LOAN_RECALLED;
    snug_loan_say(&text, &loan);
    set_note(job, SNUG_NOTE_GPU, words);
    last_job_update = loan.since;
    schedule_job_save();
    if (stage == SNUG_LOAN_NONE)
        close_loan(job->job_id);
    else if (stage == SNUG_LOAN_LENT)
        find(job->job_id)->is_lent = true;
    else
        open_loan(job, &loan);
    if (changes_memory)
        sync_job_gets_nodes(job);
    else
        sync_job_changes(job);
}

static void log_loan(job_record_t *job, const char *action, const struct snug_loan *loan,
                     const char *reason)
{
    char words[SNUG_DECISION_SIZE];
    struct snug_text text = snug_text_over(words, sizeof(words));

    snug_say_action(&text, action, SNUG_MODE_ENFORCE);
    snug_text_add(&text, " for=%u node=%s gpu=%u copy=%uM took=%ums", loan->borrower, job->nodes,
                  loan->gpu, loan->copy, loan->milliseconds);
    if (loan->stage == SNUG_LOAN_LENT)
        snug_text_add(&text, " after=%llds", (long long)MAX(time(NULL) - loan->since, 0));
    snug_say_reason(&text, "%s", reason);
    log_decision(job, words);
}

static bool is_waiting_for_an_answer(uint32_t borrower)
{
    for (size_t i = 0; i < state.loans.count; i++) {
        const struct snug_job *const job = model_job(state.loans.items[i].job_id);

        if (job && job->loan.stage == SNUG_LOAN_ASKED && job->loan.borrower == borrower)
            return true;
    }
    return false;
}

void loans_request(struct job_test *test)
{
    job_record_t *const borrower = test->job;
    const struct snug_loan_requests requests = test->decision.loans;

    /* Slurm checks these limits only once a job has its nodes. */
    if (!requests.count || is_waiting_for_an_answer(borrower->job_id) ||
        !acct_policy_job_runnable_post_select(borrower, borrower->tres_req_cnt, false))
        return;

    /* Changing a job closes the test, and with it the requests go. */
    struct snug_loan_request *const wanted = snug_allocate(requests.count, sizeof(*wanted));

    memcpy(wanted, requests.items, requests.count * sizeof(*wanted));
    for (size_t i = 0; i < requests.count; i++) {
        struct snug_loan loan = wanted[i].job->loan;

        loan.borrower = borrower->job_id;
        loan.gpu = (uint32_t)__builtin_ctzll(wanted[i].job->allocs->gpu_map);
        loan.room = wanted[i].room;
        enter(find_job_record(wanted[i].job->id), loan, SNUG_LOAN_ASKED);
    }
    free(wanted);
}

void loans_note_suspension(job_record_t *job, const job_record_t *preemptor)
{
    struct snug_loan loan = loan_of(job);

    if (loan.stage != SNUG_LOAN_EMPTIED || !find(job->job_id))
        return;
    loan.borrower = preemptor->job_id;
    log_loan(job, "lend", &loan, "its node has emptied the GPU");
    enter(job, loan, SNUG_LOAN_LENT);
}

void loans_note_resumption(job_record_t *job)
{
    const struct open_loan *const open = find(job->job_id);

    if (!open || !open->is_lent)
        return;
    /* The GPU counts as a lender's, which may be another one that resumes later. */
    for (size_t i = 0; i < state.loans.count; i++)
        state.loans.items[i].is_counted &=
            state.loans.items[i].node != open->node || state.loans.items[i].gpu != open->gpu;

    const struct snug_loan loan = loan_of(job);

    log_loan(job, "loan", &loan, "the lender has resumed");
    enter(job, loan, SNUG_LOAN_RECALLED);
}

static struct snug_loan_answer take_answer(job_record_t *job)
{
    const struct snug_loan_answer answer = snug_loan_answer_read(job->admin_comment);

    if (answer.request)
        remove_admin_note(job, SNUG_NOTE_GPU);
    return answer;
}

void loans_note_end(job_record_t *job)
{
    const struct open_loan *const open = find(job->job_id);

    if (open) {
        const struct snug_loan loan = loan_of(job);

        if (loan.stage == SNUG_LOAN_LENT)
            log_loan(job, "loan", &loan, "the lender has ended");
        close_loan(job->job_id);
        take_answer(job);
    }
    loan_counts_reclaim();
}

void loans_restore(const job_record_t *job)
{
    const struct snug_loan loan = loan_of(job);

    if (loan.stage != SNUG_LOAN_NONE && (IS_JOB_RUNNING(job) || IS_JOB_SUSPENDED(job)) &&
        job->node_bitmap && bit_ffs(job->node_bitmap) >= 0)
        open_loan(job, &loan);
}

static void give_up(job_record_t *job, struct snug_loan loan, enum snug_loan_stage stage,
                    uint32_t failures, const char *reason)
{
    loan.failures += failures;
    log_loan(job, "keep-gpu", &loan, reason);
    enter(job, loan, stage);
    queue_job_scheduler();
}

static void heed(job_record_t *job, struct snug_loan loan, const struct snug_loan_answer *answer)
{
    char words[SNUG_DECISION_SIZE];
    struct snug_text text = snug_text_over(words, sizeof(words));

    loan.copy = answer->copy;
    loan.milliseconds = answer->milliseconds;
    switch (answer->outcome) {
    case SNUG_GPU_EMPTIED:
        enter(job, loan, SNUG_LOAN_EMPTIED);
        /* The GPU idles from now on, and a queued pass would wait for batch_sched_delay. */
        schedule(false);
        break;
    case SNUG_GPU_RESTORED:
        log_loan(job, "restore", &loan, "it is back on its GPU");
        enter(job, loan, SNUG_LOAN_NONE);
        break;
    case SNUG_GPU_NOT_NOW:
    case SNUG_GPU_NEVER:
        give_up(job, loan, SNUG_LOAN_NONE,
                answer->outcome == SNUG_GPU_NEVER ? SNUG_MOST_LOAN_FAILURES : 1, answer->reason);
        break;
    case SNUG_GPU_BROKEN:
        snug_say_action(&text, "requeue", SNUG_MODE_ENFORCE);
        snug_text_add(&text, " for=%u", loan.borrower);
        snug_say_reason(&text, "its GPU could not be restored: %s", answer->reason);
        report_decision(job, words);
        loan.failures += SNUG_MOST_LOAN_FAILURES;
        enter(job, loan, SNUG_LOAN_NONE);
    }
    queue_job_scheduler();
}

/* Why a loan that has not been made yet is called off, or NULL. */
static const char *why_not_wanted(const job_record_t *job, const struct snug_loan *loan)
{
    const job_record_t *const borrower = find_job_record(loan->borrower);

    if (loan->stage == SNUG_LOAN_LENT || !IS_JOB_RUNNING(job))
        return "it has been suspended or resumed by hand";
    /* The former controller may have recalled it, and not saved that. */
    if (loan->since < state.took_over_at)
        return "the controller has been restarted";
    return borrower && IS_JOB_PENDING(borrower) && borrower->priority
               ? NULL
               : "its preemptor no longer waits for it";
}

static void wake_node_if_due(const job_record_t *job, time_t now)
{
    struct open_loan *const open = find(job->job_id);
    const node_record_t *const node = node_record_table_ptr[open->node];

    if (now < open->wake_at || !node)
        return;
    loan_wake(job, node);
    open->pause = MIN(2 * open->pause + 1, LONGEST_PAUSE);
    open->wake_at = now + open->pause;
}

/* Returns when to look again. */
static time_t advance(job_record_t *job, time_t now)
{
    const struct snug_loan loan = loan_of(job);
    const struct snug_loan_answer answer = take_answer(job);
    const bool awaits_answer = loan.stage == SNUG_LOAN_ASKED || loan.stage == SNUG_LOAN_RECALLED;
    const bool has_just_started = now < job->start_time + slurm_conf.batch_start_timeout;
    const char *const reason = loan.stage == SNUG_LOAN_RECALLED ? NULL : why_not_wanted(job, &loan);

    if (awaits_answer && answer.request == loan.request && answer.run == loan.run)
        heed(job, loan, &answer);
    else if (loan.stage == SNUG_LOAN_NONE)
        close_loan(job->job_id);
    else if (awaits_answer && loan_wake_has_failed(job->job_id))
        give_up(job, loan, SNUG_LOAN_NONE, has_just_started ? 1 : SNUG_MOST_LOAN_FAILURES,
                "snug's SPANK plugin does not listen for it on its node");
    else if (reason)
        give_up(job, loan, SNUG_LOAN_RECALLED, 0, reason);
    else if (loan.stage == SNUG_LOAN_EMPTIED && !snug_loan_is_ready(&loan, now))
        give_up(job, loan, SNUG_LOAN_RECALLED, 1, "its preemptor has not started");
    else if (loan.stage == SNUG_LOAN_ASKED && now > loan.since + SECONDS_ASKED)
        give_up(job, loan, SNUG_LOAN_RECALLED, SNUG_MOST_LOAN_FAILURES, "its node does not answer");
    else if (!IS_JOB_RUNNING(job) || loan.stage == SNUG_LOAN_EMPTIED)
        return now + 1;
    else if (now > MAX(loan.since, job->suspend_time) + SECONDS_RECALLED)
        give_up(job, loan, SNUG_LOAN_NONE, SNUG_MOST_LOAN_FAILURES, "its node does not answer");
    else
        wake_node_if_due(job, now);
    return now;
}

time_t loans_advance(time_t now)
{
    time_t next = SNUG_NEVER;

    /* A loan that is closed or opened again makes way for the last one. */
    for (size_t i = state.loans.count; i-- > 0;) {
        job_record_t *const job = find_job_record(state.loans.items[i].job_id);

        if (!job || !(IS_JOB_RUNNING(job) || IS_JOB_SUSPENDED(job))) {
            close_loan(state.loans.items[i].job_id);
        } else if (!state.loans.items[i].is_lent) {
            const time_t due = advance(job, now);

            next = MIN(next, due);
        }
    }
    return next;
}
