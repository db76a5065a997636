/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Describes the nodes and the candidates to the search in common/victims. */
#include "common/sched/rules.h"

#include "common/minmax.h"

struct choice {
    struct snug_sched *sched;
    const struct snug_victims *candidates;
};

static struct snug_victim_node *describe_nodes(struct snug_sched *sched, const snug_bits *usable,
                                               const struct snug_victims *candidates)
{
    const struct snug_cluster *const cluster = sched->cluster;
    const snug_bits *const required = sched->job.required_nodes;
    struct snug_victim_node *const nodes = snug_allocate(cluster->node_count, sizeof(*nodes));

    for (uint32_t i = 0; i < cluster->node_count; i++) {
        const struct snug_suspended_load load = cluster->nodes[i].irregular_jobs
                                                    ? snug_suspended_load(cluster, i)
                                                    : (struct snug_suspended_load){0};

        nodes[i] = (struct snug_victim_node){
            .is_usable = snug_bits_has(usable, i) && !(cluster->nodes[i].completing_jobs &&
                                                       sched->question.purpose == SNUG_TO_START),
            .least_room = required && snug_bits_has(required, i),
            .cap = SNUG_UNLIMITED,
            .memory_budget = snug_left(cluster->limits[i].memory_budget, load.memory),
            .suspensions_left = (uint32_t)snug_left(cluster->limits[i].max_suspended, load.jobs),
        };
        if (nodes[i].is_usable)
            nodes[i].supply = snug_free_supply(sched, i);
        if (nodes[i].is_usable && cluster->has_caps)
            nodes[i].jobs = occupancy_of(sched, i).jobs;
    }
    if (!cluster->has_caps)
        return nodes;
    /* The candidates count as jobs until they are taken, and their caps go with them. */
    for (size_t i = 0; i < candidates->count; i++)
        assume_displaced(sched, candidates->items[i]);
    for (uint32_t i = 0; snug_bits_next(usable, cluster->node_count, &i); i++)
        nodes[i].cap = occupancy_of(sched, i).cap;
    assume_no_victims(sched);
    return nodes;
}

static struct snug_candidate_alloc describe_alloc(const struct snug_sched *sched,
                                                  const struct snug_alloc *alloc, bool is_removed)
{
    struct snug_candidate_alloc described = {
        .node = alloc->node,
        .cap = SNUG_UNLIMITED,
        .has_yielded = true,
        .cores = alloc->cores,
        .memory = alloc->memory_held,
    };
    const struct snug_use use = snug_use_of(sched, alloc);

    if (!may_preempt_on(sched, alloc->node))
        return described;
    if (sched->cluster->has_caps) {
        described.has_yielded = !use.place;
        described.cap = cap_of_alloc(sched, alloc);
    }
    described.cores_freed = cores_freed_by(sched, alloc);
    if (use.memory && (is_removed || sched->cluster->limits[alloc->node].lends_memory))
        described.memory_freed = alloc->memory;
    if (is_removed && sched->job.gres_kinds)
        described.gres_freed = sched->backend.alloc_gres(sched, 0, alloc);
    return described;
}

/* Their allocs follow them in the same block. */
static struct snug_candidate *describe_candidates(const struct snug_sched *sched,
                                                  const struct snug_victims *candidates,
                                                  size_t alloc_count)
{
    struct snug_candidate *const described =
        snug_allocate(1, candidates->count * sizeof(*described) +
                             alloc_count * sizeof(struct snug_candidate_alloc));
    struct snug_candidate_alloc *next = (void *)(described + candidates->count);

    for (size_t i = 0; i < candidates->count; i++) {
        const struct snug_victim *const victim = &candidates->items[i];

        described[i] = (struct snug_candidate){.allocs = next,
                                               .cores_stopped = snug_cores_stopped(victim),
                                               .rank = victim->rank,
                                               .seconds_lost = seconds_lost(sched, victim),
                                               .is_suspended_in_place = !victim->is_removed};
        for (struct snug_job *job = victim->job; job; job = snug_next_component(victim->job, job)) {
            for (uint32_t j = 0; j < job->alloc_count; j++)
                *next++ = describe_alloc(sched, &job->allocs[j], victim->is_removed);
            described[i].alloc_count += job->alloc_count;
        }
    }
    return described;
}

static void collect(const struct snug_victims *candidates, const bool *marked,
                    struct snug_victims *victims)
{
    victims->count = 0;
    for (size_t i = 0; i < candidates->count; i++) {
        if (marked[i])
            SNUG_APPEND(*victims, candidates->items[i]);
    }
}

static bool confirm(void *context, const bool *displaced)
{
    const struct choice *const choice = context;
    struct snug_victims victims = {0};

    collect(choice->candidates, displaced, &victims);

    const bool fits = fits_without(choice->sched, &victims);

    assume_no_victims(choice->sched);
    free(victims.items);
    return fits;
}

enum snug_verdict choose_victims(struct snug_sched *sched, const snug_bits *nodes,
                                 const struct snug_victims *candidates, bool confirms,
                                 struct snug_victims *victims)
{
    size_t allocs = 0;
    uint64_t cores = 0;

    victims->count = 0;
    for (size_t i = 0; i < candidates->count; i++) {
        const struct snug_job *const leader = candidates->items[i].job;

        for (const struct snug_job *job = leader; job; job = snug_next_component(leader, job)) {
            allocs += job->alloc_count;
            cores += job->cores;
        }
    }
    if (!candidates->count ||
        !snug_cluster_may_have_cpus(sched->cluster, cpus_needed(sched), cores))
        return SNUG_VICTIMS_TOO_FEW;

    struct choice choice = {sched, candidates};
    struct snug_preemption preemption = {
        .demand = sched->job.shape.demand,
        .request = sched->job.shape.request,
        .nodes = describe_nodes(sched, nodes, candidates),
        .node_count = sched->cluster->node_count,
        .candidate_count = (uint32_t)candidates->count,
        .most_cores_stopped = most_cores_stopped(sched),
        .confirm = confirms ? confirm : NULL,
        .context = &choice,
    };
    bool *const chosen = snug_allocate(candidates->count, sizeof(*chosen));

    preemption.candidates = describe_candidates(sched, candidates, allocs);
    if (sched->left_alone)
        preemption.request.style = SNUG_STYLE_OFF;

    const enum snug_verdict verdict = snug_choose_victims(&preemption, chosen);

    if (verdict == SNUG_VICTIMS_OUT_OF_MEMORY)
        snug_out_of_memory();
    collect(candidates, chosen, victims);
    free(chosen);
    free((void *)preemption.nodes);
    free((void *)preemption.candidates);
    return verdict;
}
