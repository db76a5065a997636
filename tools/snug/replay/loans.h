/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Takes the loans that the core asks for through their stages, in place of the controller and the
 * nodes. A lender does no work from the request until its GPU has been restored.
 */
#ifndef SNUG_REPLAY_LOANS_H
#define SNUG_REPLAY_LOANS_H

#include "tools/snug/replay/model.h"

/* The seconds in which the driver saves so many megabytes, and in which it restores them. */
uint32_t seconds_to_empty(uint32_t megabytes);
uint32_t seconds_to_restore(uint32_t megabytes);

void request_loans(struct model *model, const struct job *borrower,
                   struct snug_loan_requests requests);

/* Each is called once the job's state has changed, whether or not it lends. */
void note_suspension_of_lender(struct model *model, struct job *job);
void note_resumption_of_lender(struct model *model, struct job *job);
/* Before the job is taken off its nodes. */
void close_loan(struct model *model, struct job *job);

/* Ends the copies that are due, and recalls the GPUs that nobody has taken. */
void advance_loans(struct model *model);
int64_t next_change_of_loans(const struct model *model);

#endif
