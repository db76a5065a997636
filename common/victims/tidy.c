/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/victims/tidy.h"

#include <stdlib.h>
#include <string.h>

#include "common/victims/ledger.h"

static bool plan_without_candidates(const struct snug_preemption *preemption, uint32_t top_rank,
                                    struct snug_layout *layout)
{
    struct snug_node *const nodes = calloc((size_t)preemption->site_count + 1, sizeof(*nodes));
    struct ledger ledger;
    bool fits = ledger_open(&ledger, preemption) && nodes;

    for (uint32_t i = 0; fits && i < preemption->candidate_count; i++) {
        if (preemption->candidates[i].rank <= top_rank &&
            ledger_allows(&ledger, i) == SNUG_VICTIMS_CHOSEN)
            ledger_set(&ledger, i, true);
    }
    for (uint32_t i = 0; fits && i < preemption->site_count; i++) {
        const struct snug_supply *const supply = &preemption->sites[i].supply;

        /* The "tightest" node here is the one on which the fewest cores are busy. */
        nodes[i] = (struct snug_node){.id = i,
                                      .room = ledger_room(&ledger, i),
                                      .free_cpus = supply->all_cores - supply->cores};
    }
    fits = fits && snug_layout_plan(&preemption->request, nodes, preemption->site_count, NULL,
                                    layout) == SNUG_FITS;
    ledger_release(&ledger);
    free(nodes);
    return fits;
}

struct snug_site *sites_demanding_layout(const struct snug_preemption *preemption,
                                         uint32_t top_rank)
{
    struct snug_layout layout;

    if (!plan_without_candidates(preemption, top_rank, &layout))
        return NULL;

    struct snug_site *const sites = calloc(preemption->site_count, sizeof(*sites));

    if (sites) {
        memcpy(sites, preemption->sites, preemption->site_count * sizeof(*sites));
        for (uint32_t i = 0; i < preemption->site_count; i++)
            sites[i].is_usable = false;
        for (uint32_t i = 0; i < layout.count; i++) {
            sites[layout.shares[i].id].is_usable = true;
            sites[layout.shares[i].id].least_room = layout.shares[i].tasks;
        }
    }
    snug_layout_release(&layout);
    return sites;
}
