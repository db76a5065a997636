/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The loans of GPUs that are under way, by the notes in the jobs' records. */
#ifndef SNUG_SITE_LOANS_H
#define SNUG_SITE_LOANS_H

#include "common/cluster/loan.h"
#include "plugins/compat/client.h"
#include "tools/snug/output.h"

/* A job that has ended keeps its last note, and has no loan. */
struct snug_loan loan_of(const job_info_t *job);

double seconds_in_stage(const struct snug_loan *loan);

/* A sentence; for a job that has a loan. */
struct shown shown_loan(const job_info_t *job);

/* null for a job without one. */
json_t *loan_as_json(const job_info_t *job);

#endif
