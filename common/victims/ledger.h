/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeps count of the preemptor's room while the search takes candidates and gives them back. */
#ifndef SNUG_LEDGER_H
#define SNUG_LEDGER_H

#include "common/victims/victims.h"

struct ledger {
    const struct snug_preemption *preemption;
    bool *taken;
    struct account *accounts;  /* one for each site */
    struct tenant *tenants;    /* one for each holding */
    uint32_t *sites_with_room; /* [N]: how many sites can take exactly N tasks */
    uint32_t most_room;
    uint64_t all_room;
    uint64_t all_gres;
    uint32_t sites_short_of_room;
    uint64_t effort; /* holdings looked at so far */
};

/* On failure too, it must be released. */
bool ledger_open(struct ledger *ledger, const struct snug_preemption *preemption);
void ledger_release(struct ledger *ledger);

/* SNUG_VICTIMS_CHOSEN if the budgets allow taking the candidate too; else the one that does not. */
enum snug_verdict ledger_allows(const struct ledger *ledger, uint32_t candidate);

void ledger_set(struct ledger *ledger, uint32_t candidate, bool taken);
uint32_t ledger_room(const struct ledger *ledger, uint32_t site);
bool ledger_fits(const struct ledger *ledger);

#endif
