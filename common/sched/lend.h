/* SPDX-License-Identifier: GPL-2.0-or-later */
/* LendGPUs: which victims may lend their GPU, and what must happen before the job can have it. */
#ifndef SNUG_LEND_H
#define SNUG_LEND_H

#include "common/place/query.h"

/* Whether the job could borrow a GPU at all. */
bool snug_may_borrow_gpus(const struct snug_query *query);

/* Why the job could not lend its GPU if it were suspended, as the end of a sentence; or NULL. */
const char *snug_why_not_lender(const struct snug_query *query, const struct snug_job *job);

/* What its loan is known to add to its memory. */
static inline uint32_t snug_copy_to_come(const struct snug_victim *victim)
{
    return victim->lends_gpu && victim->job->loan.stage == SNUG_LOAN_NONE ? victim->job->loan.copy
                                                                          : 0;
}

/* A copy of `candidates`, in which those that may lend to the job do. */
struct snug_victims snug_as_lenders(const struct snug_query *query, struct snug_victims candidates);

struct snug_loan_requests {
    struct snug_loan_request {
        const struct snug_job *job;
        uint32_t room; /* for its copy, in megabytes */
    } * items;
    size_t count;
    /* A victim that is not ready to be suspended; NULL if all are, and the job can start. */
    const struct snug_job *awaited;
};

/* For the victims of a grant. The caller asks their nodes, and tries the job again on the answers.
 */
struct snug_loan_requests snug_request_loans(const struct snug_grant *grant);

#endif
