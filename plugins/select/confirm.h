/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Puts an offer of the core's to cons_tres, and reads its answer. */
#ifndef SNUG_SELECT_CONFIRM_H
#define SNUG_SELECT_CONFIRM_H

#include "plugins/select/job_test.h"

/* The backend's `confirm`. It leaves cons_tres's records and the other jobs as they were. */
const struct snug_grant *confirm(const struct snug_query *query, struct snug_what_if what_if,
                                 const struct snug_offer *offer);

/* The backend's `name_victims`. */
const snug_bits *name_slurms_victims(const struct snug_query *query, struct snug_what_if what_if,
                                     const snug_bits *nodes, struct snug_victims *candidates);

/* cons_tres writes each answer into the job's record. This has it write that one again if need be.
 */
bool put_into_record(const struct snug_grant *grant);

#endif
