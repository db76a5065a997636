/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Counts the job's room on many nodes. */
#ifndef SNUG_SURVEY_H
#define SNUG_SURVEY_H

#include "common/place/query.h"
#include "common/place/tally.h"

/* Consecutive nodes that are alike, and what each has free. */
struct snug_like_nodes {
    uint32_t first;
    uint32_t end;
    uint16_t room;
    uint16_t cores;
    uint16_t gpus;
    uint32_t gres;
    uint32_t memory;
};

struct snug_survey {
    struct snug_what_if what_if;
    const snug_bits *nodes;
    struct snug_like_nodes *runs; /* of the nodes with free cores, in their order */
    uint32_t run_count;
    struct snug_tally tally;
    bool suffices; /* by count alone */
};

struct snug_survey snug_survey(const struct snug_query *query, struct snug_what_if what_if,
                               const snug_bits *nodes);

/* Of those of `nodes` that no rule closes. */
struct snug_survey snug_survey_open(const struct snug_query *query, struct snug_what_if what_if,
                                    const snug_bits *nodes);

/* As a run of its own. */
struct snug_like_nodes snug_survey_node(const struct snug_query *query, struct snug_what_if what_if,
                                        uint32_t node);

/* Adds the run to the tally with a `sign` of 1, and takes it out with -1. */
void snug_tally_run(const struct snug_query *query, struct snug_tally *tally,
                    const struct snug_like_nodes *run, int sign);

bool snug_tally_is_enough(const struct snug_query *query, struct snug_what_if what_if,
                          const struct snug_tally *tally);

/* All zero for a node that is in none of its runs. */
struct snug_like_nodes snug_surveyed(const struct snug_survey *survey, uint32_t node);

#endif
