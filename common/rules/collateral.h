/* SPDX-License-Identifier: GPL-2.0-or-later */
/* MaxCollateral: how many cores a preemption may stop. */
#ifndef SNUG_RULES_COLLATERAL_H
#define SNUG_RULES_COLLATERAL_H

#include "common/place/query.h"

extern const struct snug_rule snug_collateral_rule;

/* What it compares: the job's own cores, and those of a victim. */
uint64_t snug_cores_taken(const struct snug_query *query);
uint64_t snug_cores_stopped(const struct snug_victim *victim);

/* UINT64_MAX without a bound. */
uint64_t snug_most_cores_stopped(const struct snug_query *query, struct snug_what_if what_if);

/* Whether the bound passes over the job, since it is on a node that the preemptor's QOS owns. */
bool snug_is_on_owned_node(const struct snug_query *query, const struct snug_job *leader);

uint64_t snug_cores_against_bound(const struct snug_query *query, const struct snug_victim *victim);

/* What each of the victim's cores loses; 0 where only the cores count. */
uint32_t snug_seconds_lost(const struct snug_query *query, struct snug_what_if what_if,
                           const struct snug_victim *victim);

/* Its reason begins "it may stop 24 cores, and ". */
struct snug_wait snug_wait_for_collateral(const struct snug_query *query, uint32_t job);

#endif
