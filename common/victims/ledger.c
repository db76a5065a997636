/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/victims/ledger.h"

#include <stdlib.h>

#include "common/minmax.h"
#include "common/value.h"

/* A candidate on a site where it has a cap of its own. */
struct tenant {
    const struct tenant *next;
    uint32_t candidate;
    uint32_t cap;
};

struct account {
    struct snug_supply supply;
    const struct tenant *tenants;
    uint32_t jobs;
    uint32_t suspensions;
    uint64_t suspended_memory;
    uint32_t room;
};

static uint32_t room_at(const struct ledger *ledger, uint32_t site)
{
    const struct account *const account = &ledger->accounts[site];
    uint32_t cap = ledger->preemption->sites[site].cap;

    for (const struct tenant *tenant = account->tenants; tenant; tenant = tenant->next) {
        if (!ledger->taken[tenant->candidate])
            cap = snug_min(cap, tenant->cap);
    }
    if (!ledger->preemption->sites[site].is_usable || account->jobs >= cap)
        return 0;
    return snug_min(snug_room(&ledger->preemption->demand, &account->supply), ledger->most_room);
}

/* Adds a site to the totals with a `sign` of 1, and takes it out with -1. */
static void tally(struct ledger *ledger, uint32_t site, int sign)
{
    const struct account *const account = &ledger->accounts[site];

    ledger->sites_with_room[account->room] += (uint32_t)sign;
    ledger->all_room += (uint64_t)sign * account->room;
    if (account->room)
        ledger->all_gres += (uint64_t)sign * account->supply.gres;
    if (account->room < ledger->preemption->sites[site].least_room)
        ledger->sites_short_of_room += (uint32_t)sign;
}

static void list_tenants(struct ledger *ledger)
{
    struct tenant *next = ledger->tenants;

    for (uint32_t i = 0; i < ledger->preemption->candidate_count; i++) {
        const struct snug_candidate *const candidate = &ledger->preemption->candidates[i];

        for (uint32_t j = 0; j < candidate->holding_count; j++) {
            const struct snug_holding *const holding = &candidate->holdings[j];
            struct account *const account = &ledger->accounts[holding->site];

            if (holding->cap != SNUG_UNLIMITED && !holding->has_yielded) {
                *next = (struct tenant){account->tenants, i, holding->cap};
                account->tenants = next++;
            }
        }
    }
}

bool ledger_open(struct ledger *ledger, const struct snug_preemption *preemption)
{
    size_t holdings = 0;
    uint32_t most_cpus = 0;

    for (uint32_t i = 0; i < preemption->candidate_count; i++)
        holdings += preemption->candidates[i].holding_count;
    for (uint32_t i = 0; i < preemption->site_count; i++) {
        const struct snug_supply *const supply = &preemption->sites[i].supply;

        most_cpus = snug_max(most_cpus, supply->all_cores * supply->threads);
    }
    *ledger = (struct ledger){
        .preemption = preemption,
        .taken = calloc((size_t)preemption->candidate_count + 1, sizeof(*ledger->taken)),
        .accounts = calloc((size_t)preemption->site_count + 1, sizeof(*ledger->accounts)),
        .tenants = calloc(holdings + 1, sizeof(*ledger->tenants)),
        .most_room = snug_min(most_cpus, preemption->request.tasks),
    };
    ledger->sites_with_room = calloc((size_t)ledger->most_room + 1, sizeof(uint32_t));
    if (!ledger->taken || !ledger->accounts || !ledger->tenants || !ledger->sites_with_room)
        return false;

    list_tenants(ledger);
    for (uint32_t site = 0; site < preemption->site_count; site++) {
        ledger->accounts[site].supply = preemption->sites[site].supply;
        ledger->accounts[site].jobs = preemption->sites[site].jobs;
        ledger->accounts[site].room = room_at(ledger, site);
        tally(ledger, site, 1);
    }
    return true;
}

void ledger_release(struct ledger *ledger)
{
    free(ledger->taken);
    free(ledger->accounts);
    free(ledger->tenants);
    free(ledger->sites_with_room);
}

enum snug_verdict ledger_allows(const struct ledger *ledger, uint32_t candidate)
{
    const struct snug_candidate *const job = &ledger->preemption->candidates[candidate];

    for (uint32_t i = 0; job->is_suspended_in_place && i < job->holding_count; i++) {
        const struct snug_holding *const holding = &job->holdings[i];
        const struct snug_site *const site = &ledger->preemption->sites[holding->site];
        const struct account *const account = &ledger->accounts[holding->site];

        if (account->suspensions >= site->suspensions_left)
            return SNUG_VICTIMS_OVER_MAX_SUSPENDED;
        if (holding->memory > snug_left(site->memory_budget, account->suspended_memory))
            return SNUG_VICTIMS_OVER_MEMORY_BUDGET;
    }
    return SNUG_VICTIMS_CHOSEN;
}

void ledger_set(struct ledger *ledger, uint32_t candidate, bool taken)
{
    const struct snug_candidate *const job = &ledger->preemption->candidates[candidate];
    const int sign = taken ? 1 : -1;

    if (ledger->taken[candidate] == taken)
        return;
    ledger->taken[candidate] = taken;
    ledger->effort += job->holding_count;
    for (uint32_t i = 0; i < job->holding_count; i++) {
        const struct snug_holding *const holding = &job->holdings[i];
        struct account *const account = &ledger->accounts[holding->site];

        tally(ledger, holding->site, -1);
        account->jobs -= (uint32_t)sign * !holding->has_yielded;
        account->supply.cores += (uint32_t)sign * holding->cores_freed;
        account->supply.gres += (uint64_t)sign * holding->gres_freed;
        if (account->supply.memory != SNUG_MEMORY_NOT_SCHEDULED)
            account->supply.memory += (uint64_t)sign * holding->memory_freed;
        if (job->is_suspended_in_place) {
            account->suspensions += (uint32_t)sign;
            account->suspended_memory += (uint64_t)sign * holding->memory;
        }
        account->room = room_at(ledger, holding->site);
        tally(ledger, holding->site, 1);
    }
}

uint32_t ledger_room(const struct ledger *ledger, uint32_t site)
{
    return ledger->accounts[site].room;
}

static uint64_t room_of_roomiest(const struct ledger *ledger, uint32_t sites)
{
    uint64_t total = 0;

    for (uint32_t room = ledger->most_room; room > 0 && sites > 0; room--) {
        const uint32_t used = snug_min(sites, ledger->sites_with_room[room]);

        total += (uint64_t)used * room;
        sites -= used;
    }
    return total;
}

bool ledger_fits(const struct ledger *ledger)
{
    const struct snug_request *const request = &ledger->preemption->request;
    const uint32_t usable = ledger->preemption->site_count - ledger->sites_with_room[0];

    if (ledger->all_room < request->tasks || usable < request->min_nodes ||
        ledger->sites_short_of_room || ledger->all_gres < ledger->preemption->demand.gres_per_job)
        return false;
    return !request->max_nodes || usable <= request->max_nodes ||
           room_of_roomiest(ledger, request->max_nodes) >= request->tasks;
}
