/* SPDX-License-Identifier: GPL-2.0-or-later */
/* MaxSpread and SpreadAfter: the most nodes for a job, until it has waited long enough. */
#ifndef SNUG_SELECT_SPREAD_H
#define SNUG_SELECT_SPREAD_H

#include "common/text.h"
#include "plugins/select/attempt.h"

struct spread {
    uint32_t limit; /* 0 if none holds */
    uint32_t fewest;
    time_t ends; /* 0 for never */
};

/* Lowers the attempt's max_nodes, if a limit holds now. */
struct spread spread_impose(struct attempt *attempt);
void spread_lift(struct attempt *attempt);

/* Whether the job, which does not fit on `nodes`, would but for the limit. Then gives the reason.
 */
bool spread_holds_back(struct attempt *attempt, const struct spread *spread, bitstr_t *nodes,
                       struct snug_text *reason);

#endif
