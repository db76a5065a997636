/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The jobs that the job could displace, and what would become of each. The lists are in the query's
 * arena. `retry_at` is brought forward to when the first guard runs out.
 */
#ifndef SNUG_CANDIDATES_H
#define SNUG_CANDIDATES_H

#include "common/place/query.h"

/* `priority` orders the victims. Slurm's own rules say whether the job `must_be_removed`. */
void snug_add_candidate(struct snug_victims *candidates, const struct snug_job *job,
                        uint32_t priority, bool must_be_removed);

struct snug_victims snug_list_candidates(const struct snug_query *query, bool prefers_requeue,
                                         time_t *retry_at);

/* With the running jobs on `nodes` that the job outranks, but that a guard shields for now. */
struct snug_victims snug_with_guarded_candidates(const struct snug_query *query,
                                                 const snug_bits *nodes,
                                                 struct snug_victims candidates, time_t *retry_at);

/* Whom the job can count on displacing later: as many as the budgets allow, guarded ones too. */
struct snug_victims snug_future_victims(const struct snug_query *query, struct snug_what_if what_if,
                                        time_t *retry_at);

/* By its QOS, or under youngest_first by its age. */
uint32_t snug_rank_of(const struct snug_query *query, const struct snug_victim *victim);

bool snug_could_be_suspended(const struct snug_query *query, const struct snug_job *leader);

#endif
