/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What Slurm's advance reservations mean for a job beyond the nodes that it is offered now. */
#ifndef SNUG_SELECT_RESERVATIONS_H
#define SNUG_SELECT_RESERVATIONS_H

#include "plugins/select/job_test.h"

bool has_reservations(void);

/* The backend's `must_end_by`. */
time_t reservation_deadline(const struct snug_query *query, const struct snug_job *job);

/* Clears the nodes that others have reserved for some of the time for which the job would run. */
void clear_reserved_nodes(const struct job_test *test, bitstr_t *nodes);

#endif
