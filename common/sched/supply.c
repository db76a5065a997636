/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What one node has free for the job, under what the decision assumes. */
#include "common/sched/rules.h"

#include "common/minmax.h"

struct snug_supply supply_if_idle(const struct snug_sched *sched, uint32_t node)
{
    struct snug_supply supply = sched->cluster->nodes[node].facts.idle;

    supply.most_cpus = sched->job.most_cpus_on_node;
    if (!sched->job.has_memory_scheduled)
        supply.memory = SNUG_MEMORY_NOT_SCHEDULED;
    if (sched->job.gres_kinds)
        supply.gres = sched->backend.node_gres(sched, 0, node, false);
    if (sched->keeps_cores_for_gpus && supply.gpus)
        supply.cores_per_gpu = sched->cluster->limits[node].cores_per_gpu;
    return supply;
}

static bool denies_cores(const struct snug_sched *sched)
{
    return sched->backend.deny_cores || sched->job.takes_whole_sockets;
}

bool counts_tell_all(const struct snug_sched *sched)
{
    return !denies_cores(sched) && !sched->assumed.count && !sched->job.most_cpus_on_node &&
           !sched->job.gres_kinds;
}

/* Clears the cores that are denied or kept, and those of running jobs if they `count`. */
static void clear_unavailable(const struct snug_sched *sched, uint32_t index, bool count,
                              snug_bits *cores)
{
    const struct snug_cluster_node *const node = &sched->cluster->nodes[index];

    for (const struct snug_alloc *alloc = node->allocs; alloc; alloc = alloc->next) {
        if ((count || alloc->job->state != SNUG_JOB_RUNNING) && snug_use_of(sched, alloc).cores)
            snug_bits_and_not(cores, alloc->core_map, node->facts.core_count);
    }
    if (sched->backend.deny_cores)
        sched->backend.deny_cores(sched, index, cores);
}

static void keep_whole_sockets(const struct snug_node_facts *node, snug_bits *cores)
{
    for (uint32_t first = 0; first < node->core_count; first += node->cores_per_socket) {
        const uint32_t end = snug_min(first + node->cores_per_socket, node->core_count);
        bool is_whole = true;

        for (uint32_t core = first; core < end; core++)
            is_whole &= snug_bits_has(cores, core);
        for (uint32_t core = first; core < end; core++)
            snug_bits_put(cores, core, is_whole);
    }
}

snug_bits *snug_free_core_map(const struct snug_sched *sched, uint32_t node)
{
    const struct snug_node_facts *const facts = &sched->cluster->nodes[node].facts;

    snug_bits_fill(sched->cores, facts->core_count, true);
    clear_unavailable(sched, node, true, sched->cores);
    if (sched->job.takes_whole_sockets)
        keep_whole_sockets(facts, sched->cores);
    return sched->cores;
}

uint32_t cores_freed_by(const struct snug_sched *sched, const struct snug_alloc *alloc)
{
    const struct snug_cluster_node *const node = &sched->cluster->nodes[alloc->node];

    if (alloc->job->state != SNUG_JOB_RUNNING)
        return 0;
    if (!node->irregular_jobs && !sched->backend.deny_cores)
        return alloc->cores;
    snug_bits_copy(sched->cores, alloc->core_map, node->facts.core_count);
    clear_unavailable(sched, alloc->node, false, sched->cores);
    return snug_bits_count(sched->cores, node->facts.core_count);
}

struct used {
    uint32_t cores;
    uint32_t partitions_cores;
    uint64_t memory;
    uint32_t gpus;
};

static bool is_assumed_gone(const struct snug_sched *sched, const struct snug_job *job)
{
    return job->is_assumed_ended || (snug_is_victim(sched, job) && job->is_removed);
}

static uint64_t free_gres(const struct snug_sched *sched, uint32_t kind, uint32_t node)
{
    uint64_t count = sched->backend.node_gres(sched, kind, node, true);

    for (const struct snug_alloc *alloc = sched->cluster->nodes[node].allocs; alloc;
         alloc = alloc->next)
        count +=
            is_assumed_gone(sched, alloc->job) ? sched->backend.alloc_gres(sched, kind, alloc) : 0;
    return count;
}

uint32_t room_by_other_gres(const struct snug_sched *sched, uint32_t node, bool is_idle)
{
    uint64_t room = UINT32_MAX;

    for (uint32_t kind = 1; kind < sched->job.gres_kinds; kind++) {
        const struct snug_gres_demand wanted = sched->job.other_gres[kind - 1];
        const uint64_t count = is_idle ? sched->backend.node_gres(sched, kind, node, false)
                                       : free_gres(sched, kind, node);

        if (count < wanted.per_node)
            return 0;
        if (wanted.per_task)
            room = snug_min64(room, count / wanted.per_task);
    }
    return (uint32_t)room;
}

static struct used used_on(const struct snug_sched *sched, const struct snug_cluster_node *node)
{
    struct used used = {0};

    for (const struct snug_alloc *alloc = node->allocs; alloc; alloc = alloc->next) {
        const struct snug_job *const job = alloc->job;
        const struct snug_use use = snug_use_of(sched, alloc);
        const uint32_t cores = use.cores && job->state == SNUG_JOB_RUNNING ? alloc->cores : 0;

        used.cores += cores;
        used.partitions_cores += job->partition == sched->job.partition ? cores : 0;
        used.memory += use.memory ? alloc->memory : 0;
        if (job->state != SNUG_JOB_COMPLETING && !is_assumed_gone(sched, job))
            used.gpus += alloc->gpus;
    }
    return used;
}

struct snug_supply snug_free_supply(const struct snug_sched *sched, uint32_t index)
{
    const struct snug_cluster_node *const node = &sched->cluster->nodes[index];
    struct snug_supply supply = supply_if_idle(sched, index);
    const struct used used =
        node->irregular_jobs || !counts_tell_all(sched)
            ? used_on(sched, node)
            : (struct used){node->busy_cores, 0, node->allocated_memory, node->busy_gpus};

    /* cons_tres starts nothing on a node until its completing jobs are gone. */
    if (node->completing_jobs && sched->question.purpose == SNUG_TO_START)
        supply.cores = 0;
    else if (node->irregular_jobs || denies_cores(sched))
        supply.cores = snug_bits_count(snug_free_core_map(sched, index), node->facts.core_count);
    else
        supply.cores = (uint32_t)snug_left(supply.cores, used.cores);
    if (supply.most_cpus) {
        const uint64_t cpus =
            snug_left(supply.most_cpus, (uint64_t)used.partitions_cores * supply.threads);

        supply.cores = snug_min(supply.cores, snug_divide_up((uint32_t)cpus, supply.threads));
    }
    if (supply.memory != SNUG_MEMORY_NOT_SCHEDULED)
        supply.memory = snug_left(supply.memory, used.memory);
    supply.gpus = (uint32_t)snug_left(supply.gpus, used.gpus);
    if (sched->job.gres_kinds)
        supply.gres = free_gres(sched, 0, index);
    return supply;
}
