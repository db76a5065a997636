/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/site/loans.h"

#include <math.h>

#include "tools/snug/site/controller.h"

struct snug_loan loan_of(const job_info_t *job)
{
    const uint32_t state = job->job_state & JOB_STATE_BASE;
    const bool holds_nodes = state == JOB_RUNNING || state == JOB_SUSPENDED;

    return snug_loan_read(holds_nodes ? job->system_comment : NULL, job->restart_cnt);
}

double seconds_in_stage(const struct snug_loan *loan)
{
    return fmax(difftime(time(NULL), loan->since), 0);
}

struct shown shown_loan(const job_info_t *job)
{
    static const char *const phrases[][2] = {
        [SNUG_LOAN_ASKED] = {"is leaving", "for"},
        [SNUG_LOAN_EMPTIED] = {"has left", "for"},
        [SNUG_LOAN_LENT] = {"has lent", "to"},
        [SNUG_LOAN_RECALLED] = {"is returning to", "after"},
    };
    const struct snug_loan loan = loan_of(job);
    struct shown sentence;
    struct snug_text text = snug_text_over(sentence.text, sizeof(sentence.text));

    snug_text_add(&text, "Job %s %s GPU %u of %s %s job %u (%s so far).", name_of_job(job).text,
                  phrases[loan.stage][0], loan.gpu, shown(job->nodes).text, phrases[loan.stage][1],
                  loan.borrower, shown_duration(seconds_in_stage(&loan)).text);
    if (loan.stage != SNUG_LOAN_ASKED)
        snug_text_add(&text, " Its copy of the GPU holds %uM, and took %.1f s.", loan.copy,
                      loan.milliseconds / 1000.0);
    return sentence;
}

json_t *loan_as_json(const job_info_t *job)
{
    const struct snug_loan loan = loan_of(job);
    const bool has_copy = loan.stage != SNUG_LOAN_ASKED;

    if (loan.stage == SNUG_LOAN_NONE)
        return json_null();
    return json_pack("{s:I, s:I, s:o, s:I, s:s, s:f, s:o, s:o}", "lender",
                     (json_int_t)client_job_id(job), "borrower", (json_int_t)loan.borrower, "node",
                     json_text(job->nodes), "gpu", (json_int_t)loan.gpu, "stage",
                     snug_loan_stage_names[loan.stage], "seconds", seconds_in_stage(&loan),
                     "memory", has_copy ? json_integer(loan.copy) : json_null(), "copy_seconds",
                     has_copy ? json_real(loan.milliseconds / 1000.0) : json_null());
}
