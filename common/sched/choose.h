/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Describes the nodes and the candidates to the search in common/victims. */
#ifndef SNUG_CHOOSE_H
#define SNUG_CHOOSE_H

#include "common/place/query.h"
#include "common/victims/victims.h"

struct snug_victim_choice {
    enum snug_verdict verdict;
    struct snug_victims victims; /* none unless they are chosen */
};

/* With `confirms` the backend must agree. */
struct snug_victim_choice snug_choose_among(const struct snug_query *query,
                                            struct snug_what_if what_if, const snug_bits *nodes,
                                            struct snug_victims candidates, bool confirms);

#endif
