/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/replay/loans.h"

/* For each GB, as measured on an H100. */
enum { MILLISECONDS_TO_EMPTY = 430, MILLISECONDS_TO_RESTORE = 180 };

/* The model's clock has whole seconds. */
static uint32_t seconds_for(uint32_t megabytes, uint64_t milliseconds_a_gigabyte)
{
    const uint64_t unit = UINT64_C(1024) * 1000;

    return (uint32_t)((megabytes * milliseconds_a_gigabyte + unit - 1) / unit);
}

uint32_t seconds_to_empty(uint32_t megabytes)
{
    return seconds_for(megabytes, MILLISECONDS_TO_EMPTY);
}

uint32_t seconds_to_restore(uint32_t megabytes)
{
    return seconds_for(megabytes, MILLISECONDS_TO_RESTORE);
}

static bool is_stalled(const struct snug_loan *loan)
{
    return loan->stage != SNUG_LOAN_NONE && loan->stage != SNUG_LOAN_LENT;
}

static void end_stall(struct model *model, struct job *job)
{
    const int64_t seconds = model->now - job->allocated->loan.since;
    size_t place = 0;

    while (model->stalled.items[place] != job)
        place++;
    snug_remove_at(model->stalled.items, model->stalled.count--, sizeof(struct job *), place);
    job->seconds_stalled += seconds;
    model->stalled_gpu_seconds += (uint64_t)seconds;
}

static void enter(struct model *model, struct job *job, struct snug_loan loan,
                  enum snug_loan_stage stage)
{
    if (is_stalled(&job->allocated->loan))
        end_stall(model, job);
    loan.stage = stage;
    loan.since = model->now;
    snug_cluster_update_loan(model->cluster, job->allocated, &loan);
    if (is_stalled(&loan))
        SNUG_APPEND(model->stalled, job);
}

static bool is_waiting_for_an_answer(const struct model *model, uint32_t borrower)
{
    for (size_t i = 0; i < model->stalled.count; i++) {
        const struct snug_loan *const loan = &model->stalled.items[i]->allocated->loan;

        if (loan->stage == SNUG_LOAN_ASKED && loan->borrower == borrower)
            return true;
    }
    return false;
}

void request_loans(struct model *model, const struct job *borrower,
                   struct snug_loan_requests requests)
{
    if (!requests.count || is_waiting_for_an_answer(model, id_of(model, borrower)))
        return;
    for (size_t i = 0; i < requests.count; i++) {
        struct job *const job = job_with_id(model, requests.items[i].job->id);
        struct snug_loan loan = job->allocated->loan;

        loan.borrower = id_of(model, borrower);
        loan.room = requests.items[i].room;
        loan.copy = model->scenario->gpu_memory;
        if (loan.copy <= loan.room) {
            log_event(model, job, "empty-gpu", borrower);
            stop_work(model, job);
            enter(model, job, loan, SNUG_LOAN_ASKED);
        } else {
            log_event(model, job, "keep-gpu", borrower);
            loan.failures++;
            enter(model, job, loan, SNUG_LOAN_NONE);
            wake_at(model, model->now + 1);
        }
    }
}

void note_suspension_of_lender(struct model *model, struct job *job)
{
    struct snug_loan loan = job->allocated->loan;

    if (loan.stage != SNUG_LOAN_EMPTIED)
        return;
    loan.borrower = job->allocated->preemptor;
    log_event(model, job, "lend", job_with_id(model, loan.borrower));
    enter(model, job, loan, SNUG_LOAN_LENT);
    model->loans++;
}

void note_resumption_of_lender(struct model *model, struct job *job)
{
    if (job->allocated->loan.stage == SNUG_LOAN_LENT)
        enter(model, job, job->allocated->loan, SNUG_LOAN_RECALLED);
}

void close_loan(struct model *model, struct job *job)
{
    if (is_stalled(&job->allocated->loan))
        end_stall(model, job);
}

static int64_t end_of_stage(const struct model *model, const struct snug_loan *loan)
{
    if (loan->stage == SNUG_LOAN_ASKED)
        return loan->since + seconds_to_empty(loan->copy);
    if (loan->stage == SNUG_LOAN_RECALLED)
        return loan->since + seconds_to_restore(loan->copy);
    return job_with_id(model, loan->borrower)->is_pending ? loan->since + SNUG_SECONDS_EMPTIED
                                                          : model->now;
}

static void advance(struct model *model, struct job *job)
{
    struct snug_loan loan = job->allocated->loan;
    const struct job *const borrower = job_with_id(model, loan.borrower);

    if (loan.stage == SNUG_LOAN_RECALLED) {
        log_event(model, job, "restore", NULL);
        enter(model, job, loan, SNUG_LOAN_NONE);
        let_work(model, job);
    } else if (loan.stage == SNUG_LOAN_ASKED && borrower->is_pending) {
        enter(model, job, loan, SNUG_LOAN_EMPTIED);
    } else {
        log_event(model, job, "keep-gpu", borrower);
        loan.failures += borrower->is_pending;
        enter(model, job, loan, SNUG_LOAN_RECALLED);
    }
}

void advance_loans(struct model *model)
{
    /* A job that is advanced leaves its place in the list. */
    for (size_t i = 0; i < model->stalled.count;) {
        struct job *const job = model->stalled.items[i];

        if (end_of_stage(model, &job->allocated->loan) <= model->now)
            advance(model, job);
        else
            i++;
    }
}

int64_t next_change_of_loans(const struct model *model)
{
    int64_t next = SNUG_NEVER;

    for (size_t i = 0; i < model->stalled.count; i++) {
        const int64_t end = end_of_stage(model, &model->stalled.items[i]->allocated->loan);

        next = end < next ? end : next;
    }
    return next;
}
