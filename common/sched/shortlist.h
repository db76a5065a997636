/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Nodes for a job that Slurm lays out. cons_tres looks at every node that it is offered, so it is
 * first offered only those that it would take, or others that are as good.
 */
#ifndef SNUG_SHORTLIST_H
#define SNUG_SHORTLIST_H

#include "common/place/survey.h"

/* Whether any nodes with room will do. `despite` has a bit for each snug_choice that is no bar. */
bool snug_may_pick_nodes(const struct snug_query *query, uint32_t despite);

/* A start now of a job that takes whole nodes. NULL leaves the search to Slurm. */
const struct snug_grant *snug_grant_whole_nodes(const struct snug_query *query,
                                                const struct snug_survey *survey);

#endif
