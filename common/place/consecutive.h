/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The nodes that cons_tres itself takes without a topology: consecutive ones, by best fit. */
#ifndef SNUG_CONSECUTIVE_H
#define SNUG_CONSECUTIVE_H

#include "common/minmax.h"
#include "common/place/survey.h"

/* A job to which cons_tres adds one node after another. */
struct snug_taking {
    struct snug_layout layout;
    uint32_t tasks;      /* that have no node yet */
    uint32_t min_nodes;  /* that it still needs */
    uint32_t more_nodes; /* that it may still get */
};

struct snug_taking snug_taking_of(const struct snug_query *query, const struct snug_survey *survey,
                                  const struct snug_request *request);

static inline bool snug_can_take(const struct snug_taking *taking)
{
    return taking->tasks && taking->more_nodes;
}

/* It keeps a task back for each node that must follow. */
static inline void snug_take(struct snug_taking *taking, uint32_t node, uint32_t room)
{
    taking->min_nodes -= taking->min_nodes > 0;
    taking->more_nodes--;

    const uint32_t tasks = snug_min(room, taking->tasks - taking->min_nodes);

    taking->layout.shares[taking->layout.count++] = (struct snug_share){.id = node, .tasks = tasks};
    taking->tasks -= tasks;
}

/* Empty if tasks are left over. */
static inline struct snug_layout snug_taken(const struct snug_taking *taking)
{
    return taking->tasks ? (struct snug_layout){0} : taking->layout;
}

/*
 * `weights` has one for each run of the survey, or is NULL if they weigh the same. Empty if the job
 * has all the nodes that it may have before it has the room.
 */
struct snug_layout snug_take_consecutive(const struct snug_query *query,
                                         const struct snug_survey *survey, const uint64_t *weights,
                                         const struct snug_request *request);

/* For `tasks` and no node count, on nodes of one weight. The survey must have the room. */
static inline struct snug_layout snug_plan_consecutive(const struct snug_query *query,
                                                       const struct snug_survey *survey,
                                                       uint32_t tasks)
{
    return snug_take_consecutive(query, survey, NULL, &(struct snug_request){.tasks = tasks});
}

#endif
