/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Describes nodes to the planner, and asks it for a layout. */
#ifndef SNUG_SELECT_SURVEY_H
#define SNUG_SELECT_SURVEY_H

#include "common/bill.h"
#include "plugins/select/attempt.h"

enum survey {
    SURVEY_NOW,       /* what is free, in the site's ordering */
    SURVEY_FREE_ROOM, /* what is free, all nodes being alike */
    SURVEY_IDLE_ROOM, /* as if nothing were running, all nodes being alike */
};

/* `*layout` is to be released in any case. */
bool plan_layout(const struct attempt *attempt, bitstr_t *nodes, enum survey survey,
                 struct snug_layout *layout);

/* The number of nodes in that layout, or 0 if the job does not fit. */
uint32_t nodes_needed(const struct attempt *attempt, bitstr_t *nodes, enum survey survey);

/* What `nodes` have in common that bears on a job's bill. */
struct snug_node_kind kind_of_nodes(const struct attempt *attempt, bitstr_t *nodes);

uint64_t scheduling_weight(const struct attempt *attempt, const node_record_t *node);
bool has_unwanted_gpus(const struct attempt *attempt, const node_record_t *node);

/* Every working node that the job may run on, busy or not. The caller frees the map. */
bitstr_t *eligible_nodes(const struct attempt *attempt);

#endif
