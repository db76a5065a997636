/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The plan for a start now. One that strands a GPU, or keeps a task from its GPU or from one
 * socket, is made again with only the room that does not, and replaced if that costs nothing that
 * ranks higher.
 */
#ifndef SNUG_PREFER_H
#define SNUG_PREFER_H

#include "common/place/survey.h"

struct snug_start_plan {
    const struct snug_query *query; /* with the limit on tasks for each node, if that matters */
    struct snug_layout layout;
};

struct snug_start_plan snug_plan_start(const struct snug_query *query,
                                       const struct snug_survey *survey);

#endif
