/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What suspended jobs keep. cons_tres counts their cores as free, so this rule keeps those from
 * every job that could not have suspended them. Other jobs may prolong a suspension, within bounds.
 */
#ifndef SNUG_RULES_SUSPENDED_H
#define SNUG_RULES_SUSPENDED_H

#include "common/place/query.h"

/* Whether a lower protection than SNUG_PROTECT_ALL gives the job anything. */
bool snug_some_may_yield(const struct snug_query *query);

/* The cores of the jobs that yield which would stay idle for longer. */
uint64_t snug_cores_kept_idle(const struct snug_query *query, struct snug_what_if what_if);

/* Whether the job's time limit could push this one, or its own victims, into a reservation. */
bool snug_pushes_into_reservation(const struct snug_query *query, const struct snug_job *leader);

#endif
