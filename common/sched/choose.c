/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/sched/choose.h"

#include "common/minmax.h"
#include "common/place/supply.h"
#include "common/rules/cap.h"
#include "common/rules/collateral.h"
#include "common/rules/owners.h"
#include "common/rules/suspended.h"
#include "common/sched/candidates.h"
#include "common/sched/lend.h"
#include "common/sched/start.h"

struct search {
    const struct snug_query *query;
    struct snug_what_if what_if;
    struct snug_victims candidates;
    const snug_bits *nodes; /* that the job got when the backend last agreed */
};

static struct snug_what_if without(const struct search *search, struct snug_victims victims)
{
    return snug_with_victims(search->what_if, victims, search->query->cluster->node_count,
                             search->query->arena);
}

static struct snug_victim_node *describe_nodes(const struct search *search,
                                               const snug_bits *offered, struct snug_arena *arena)
{
    const struct snug_query *const query = search->query;
    const struct snug_cluster *const cluster = query->cluster;
    const struct snug_what_if what_if = search->what_if;
    const struct snug_what_if cleared =
        snug_rules_close_nodes(query) ? without(search, search->candidates) : what_if;
    const snug_bits *const usable = snug_open_among(query, cleared, offered);
    const snug_bits *const required = query->job.required_nodes;
    struct snug_victim_node *const nodes =
        snug_arena_reserve(arena, cluster->node_count, sizeof(*nodes));

    for (uint32_t i = 0; i < cluster->node_count; i++) {
        const struct snug_node_usage *const totals = &what_if.usage->nodes[i];
        const struct snug_suspended_load load = totals->jobs_needing_core_maps
                                                    ? snug_suspended_load(cluster, i)
                                                    : (struct snug_suspended_load){0};

        nodes[i] = (struct snug_victim_node){
            .is_usable = snug_bits_has(usable, i) &&
                         (!totals->completing_jobs || what_if.ignores_completing_jobs),
            .least_room = required && snug_bits_has(required, i),
            .cap = SNUG_UNLIMITED,
            .memory_budget = snug_left(cluster->limits[i].memory_budget, load.memory),
            .suspensions_left = (uint32_t)snug_left(cluster->limits[i].max_suspended, load.jobs),
        };
        if (nodes[i].is_usable)
            nodes[i].supply = snug_free_supply(query, what_if, i);
        /* The candidates count as jobs until they are taken, and their caps go with them. */
        if (nodes[i].is_usable && cluster->has_caps) {
            nodes[i].jobs = snug_occupancy_of(query, what_if, i).jobs;
            nodes[i].cap = snug_occupancy_of(query, cleared, i).cap;
        }
    }
    return nodes;
}

static struct snug_candidate_alloc describe_alloc(const struct search *search,
                                                  const struct snug_alloc *alloc,
                                                  const struct snug_victim *victim)
{
    const bool is_removed = victim->is_removed;
    const struct snug_query *const query = search->query;
    const struct snug_use use = snug_use_of(query, search->what_if, alloc);
    struct snug_candidate_alloc described = {
        .node = alloc->node,
        .cap = SNUG_UNLIMITED,
        .has_yielded = true,
        .cores = alloc->cores,
        .memory = alloc->budgeted_memory + snug_copy_to_come(victim),
    };

    if (!snug_preempts_on(query, search->what_if, alloc->node))
        return described;
    if (query->cluster->has_caps) {
        described.has_yielded = !use.counts_toward_cap;
        described.cap = snug_cap_of_alloc(query, alloc);
    }
    described.cores_freed = snug_cores_freed_by(query, search->what_if, alloc);
    if (use.memory && (is_removed || query->cluster->limits[alloc->node].lends_memory))
        described.memory_freed = alloc->memory;
    if ((is_removed || victim->lends_gpu) && query->job.gres_kinds)
        described.gres_freed = query->backend->alloc_gres(query, 0, alloc);
    /* It may not be the last job on them. The backend will tell. */
    if (is_removed && query->job.shape.demand.gres_is_gpu)
        described.gres_freed += (uint64_t)__builtin_popcountll(alloc->shared_gpus);
    return described;
}

static struct snug_candidate *describe_candidates(const struct search *search, size_t alloc_count,
                                                  struct snug_arena *arena)
{
    const struct snug_query *const query = search->query;
    struct snug_candidate *const described =
        snug_arena_reserve(arena, search->candidates.count, sizeof(*described));
    struct snug_candidate_alloc *next = snug_arena_reserve(arena, alloc_count, sizeof(*next));

    for (size_t i = 0; i < search->candidates.count; i++) {
        const struct snug_victim *const victim = &search->candidates.items[i];

        described[i] = (struct snug_candidate){
            .allocs = next,
            .cores_stopped = snug_cores_against_bound(query, victim),
            .rank = snug_rank_of(query, victim),
            .seconds_lost = snug_seconds_lost(query, search->what_if, victim),
            .is_suspended_in_place = !victim->is_removed};
        for (const struct snug_job *job = victim->job; job;
             job = snug_next_component(victim->job, job)) {
            for (uint32_t j = 0; j < job->alloc_count; j++)
                *next++ = describe_alloc(search, &job->allocs[j], victim);
            described[i].alloc_count += job->alloc_count;
        }
    }
    return described;
}

static struct snug_victims collect(const struct search *search, const bool *marked)
{
    struct snug_victims victims = {
        snug_arena_reserve(search->query->arena, search->candidates.count, sizeof(*victims.items)),
        0};

    for (size_t i = 0; i < search->candidates.count; i++) {
        if (marked[i])
            victims.items[victims.count++] = search->candidates.items[i];
    }
    return victims;
}

static bool confirm(void *context, const bool *displaced)
{
    struct search *const search = context;
    const struct snug_grant *const grant =
        snug_try_start(search->query, without(search, collect(search, displaced))).grant;

    search->nodes = grant ? grant->nodes : search->nodes;
    return grant;
}

/* The offered nodes that would be open, but for those where a candidate would give up nothing. */
static const snug_bits *nodes_to_clear(const struct search *search, struct snug_victims candidates)
{
    const struct snug_query *const query = search->query;
    snug_bits *const nodes = snug_bits_clone(
        query->arena, snug_open_among(query, without(search, candidates), query->question.offered),
        query->cluster->node_count);

    for (size_t i = 0; i < candidates.count; i++) {
        const struct snug_job *const job = candidates.items[i].job;

        for (uint32_t j = 0; j < job->alloc_count; j++) {
            if (!snug_preempts_on(query, search->what_if, job->allocs[j].node))
                snug_bits_put(nodes, job->allocs[j].node, false);
        }
    }
    return nodes;
}

static bool ask_slurm(void *context, const bool *allowed, bool *named)
{
    struct search *const search = context;
    struct snug_victims victims = collect(search, allowed);
    const snug_bits *const nodes = search->query->backend->name_victims(
        search->query, search->what_if, nodes_to_clear(search, victims), &victims);

    for (size_t i = 0, next = 0; i < search->candidates.count; i++) {
        named[i] =
            next < victims.count && victims.items[next].job == search->candidates.items[i].job;
        next += named[i];
    }
    search->nodes = nodes ? nodes : search->nodes;
    return nodes;
}

static bool is_on_its_nodes(void *context, uint32_t candidate)
{
    const struct search *const search = context;

    return search->nodes &&
           snug_any_component_is_on(search->candidates.items[candidate].job, search->nodes);
}

struct snug_victim_choice snug_choose_among(const struct snug_query *query,
                                            struct snug_what_if what_if, const snug_bits *nodes,
                                            struct snug_victims candidates, bool confirms)
{
    size_t allocs = 0;
    uint64_t cores = 0;

    for (size_t i = 0; i < candidates.count; i++) {
        const struct snug_job *const leader = candidates.items[i].job;

        for (const struct snug_job *job = leader; job; job = snug_next_component(leader, job)) {
            allocs += job->alloc_count;
            cores += job->cores;
        }
    }
    if (!candidates.count ||
        !snug_cluster_may_have_cpus(query->cluster, what_if.usage, snug_cpus_needed(query), cores))
        return (struct snug_victim_choice){.verdict = SNUG_VICTIMS_TOO_FEW};

    const uint64_t most_stopped = snug_most_cores_stopped(query, what_if);
    struct snug_arena scratch = {0};
    struct search search = {query, what_if, candidates, NULL};
    struct snug_preemption preemption = {
        .demand = query->job.shape.demand,
        .request = snug_request_under(query, what_if),
        .nodes = describe_nodes(&search, nodes, &scratch),
        .node_count = query->cluster->node_count,
        .candidates = describe_candidates(&search, allocs, &scratch),
        .candidate_count = (uint32_t)candidates.count,
        .most_cores_stopped = most_stopped == UINT64_MAX
                                  ? most_stopped
                                  : snug_left(most_stopped, snug_cores_kept_idle(query, what_if)),
        .confirm = confirms ? confirm : NULL,
        .ask_slurm = query->backend->name_victims ? ask_slurm : NULL,
        .is_on_its_nodes = is_on_its_nodes,
        .is_final = query->question.purpose == SNUG_TO_START,
        .context = &search,
    };
    bool *const chosen = snug_arena_allocate(&scratch, candidates.count, sizeof(*chosen));

    if (query->skip_layout_reason)
        preemption.request.style = SNUG_STYLE_OFF;

    const enum snug_verdict verdict = snug_choose_victims(&preemption, chosen);
    const struct snug_victim_choice choice = {verdict, collect(&search, chosen)};

    snug_arena_clear(&scratch);
    return choice;
}
