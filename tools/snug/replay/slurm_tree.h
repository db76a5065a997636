/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The nodes that cons_tres takes under topology/tree. */
#ifndef SNUG_REPLAY_SLURM_TREE_H
#define SNUG_REPLAY_SLURM_TREE_H

#include "tools/snug/replay/slurm_weights.h"
#include "tools/snug/site/switches.h"

/* Empty if the job has all the nodes that it may have before it has the room. */
struct snug_layout take_by_tree(const struct snug_query *query,
                                const struct site_switches *switches,
                                const struct weighed_survey *weighed,
                                const struct snug_request *request);

#endif
