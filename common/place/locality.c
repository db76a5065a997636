/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/place/locality.h"

#include "common/minmax.h"
#include "common/place/shared_gpus.h"
#include "common/place/supply.h"

bool snug_has_choice_of_cores(const struct snug_query *query)
{
    const struct snug_pending_job *const job = &query->job;

    return job->settings.mode != SNUG_MODE_OFF && job->shape.request.style != SNUG_STYLE_OFF &&
           !job->shape.demand.whole_node && !job->takes_whole_sockets && !job->knows_only_counts;
}

bool snug_chooses_cores(const struct snug_query *query)
{
    return snug_has_choice_of_cores(query) && !query->job.shape.chose_cores &&
           !query->job.may_share_cores;
}

void snug_describe_cores(const struct snug_query *query, struct snug_what_if what_if, uint32_t node,
                         snug_bits *free_cores, struct snug_core_supply *supply)
{
    const struct snug_node_facts *const facts = &query->cluster->nodes[node].facts;

    snug_find_free_cores(query, what_if, node, free_cores);
    supply->free = free_cores;
    supply->core_count = facts->core_count;
    supply->deals_tasks = !query->job.fills_sockets_in_turn;
    supply->domain_cores[SNUG_SOCKET_LEVEL] = facts->cores_per_socket;
    for (int level = SNUG_SOCKET_LEVEL - 1; level >= 0; level--)
        supply->domain_cores[level] = facts->cores_within_socket[level]
                                          ? facts->cores_within_socket[level]
                                          : supply->domain_cores[level + 1];
    supply->gpu_count = facts->idle.gpus && query->backend->list_gpus
                            ? query->backend->list_gpus(query, node, supply->gpus)
                            : 0;
}

uint32_t snug_free_gpu_pairs(const struct snug_query *query, uint32_t node)
{
    const uint32_t socket_size = query->cluster->nodes[node].facts.cores_per_socket;
    struct snug_gpu gpus[SNUG_MOST_GPUS];
    const uint32_t count =
        query->backend->list_gpus ? query->backend->list_gpus(query, node, gpus) : 0;
    uint64_t odd_sockets = 0;
    uint32_t pairs = 0;

    for (const struct snug_gpu *gpu = gpus; gpu < gpus + count; gpu++) {
        const uint64_t socket = (uint64_t)gpu->is_free << gpu->first_core / socket_size % 64;

        pairs += (odd_sockets & socket) != 0;
        odd_sockets ^= socket;
    }
    return pairs;
}

static struct snug_core_demand share_of(const struct snug_query *query,
                                        const struct snug_supply *supply, uint32_t tasks)
{
    const struct snug_demand *const demand = &query->job.shape.demand;

    return (struct snug_core_demand){tasks, snug_cores_on_node(demand, supply, tasks),
                                     snug_gpus_on_node(demand, supply, tasks)};
}

static void keep_for_gpus(struct snug_supply *supply, uint32_t all_gpus,
                          enum snug_left_for_gpu left)
{
    const uint64_t memory[] = {
        [SNUG_LEAVES_A_CORES_MEMORY] = snug_memory_of_a_core(supply),
        [SNUG_LEAVES_HALF_ITS_MEMORY] = supply->all_memory / all_gpus / 2,
        [SNUG_LEAVES_ITS_MEMORY] = supply->all_memory / all_gpus,
    };

    supply->cores_per_gpu = snug_max(supply->cores_per_gpu, 1);
    supply->memory_per_gpu =
        snug_max(supply->memory_per_gpu, (uint32_t)snug_min64(memory[left], UINT32_MAX));
}

uint32_t snug_preferred_room(const struct snug_query *query, struct snug_what_if what_if,
                             uint32_t node, struct snug_supply supply, uint32_t tasks)
{
    const struct snug_preference preference = what_if.preference;
    struct snug_core_supply cores;
    snug_core_map free_cores;

    if (preference.for_gpus && supply.gpus)
        keep_for_gpus(&supply, query->cluster->nodes[node].facts.idle.gpus, preference.for_gpus);
    if (preference.share && tasks)
        tasks = snug_min(tasks, snug_room_with_share(query, what_if, node, &supply));
    else if (preference.for_gpus && supply.gpus)
        tasks = snug_min(tasks, snug_room(&query->job.shape.demand, &supply));
    if (!preference.is_local || !tasks)
        return tasks;
    snug_describe_cores(query, what_if, node, free_cores, &cores);
    while (tasks &&
           !snug_has_local_cores(&cores, share_of(query, &supply, tasks), preference.level))
        tasks--;
    return tasks;
}

void snug_choose_cores_for(const struct snug_query *query, struct snug_what_if what_if,
                           const struct snug_share *share, snug_bits *chosen)
{
    const struct snug_supply supply = snug_free_supply(query, what_if, share->id);
    struct snug_core_supply cores;
    snug_core_map free_cores;

    snug_describe_cores(query, what_if, share->id, free_cores, &cores);
    snug_choose_cores(&cores, share_of(query, &supply, share->tasks), chosen);
}

bool snug_may_improve_cores(const struct snug_query *query, const struct snug_share *share,
                            uint32_t cpus)
{
    const struct snug_supply *const idle = &query->cluster->nodes[share->id].facts.idle;
    /* Several tasks of one core keep Slurm's balance over the sockets, unless it strands a GPU. */
    const bool are_dealt = share->tasks > 1 && cpus <= share->tasks * idle->threads &&
                           !query->job.fills_sockets_in_turn && !idle->gpus;

    return snug_chooses_cores(query) && !are_dealt && cpus < idle->all_cores * idle->threads;
}

bool snug_improve_cores(const struct snug_query *query, struct snug_what_if what_if,
                        const struct snug_share *share, uint32_t gpus, snug_bits *given)
{
    const uint32_t count = query->cluster->nodes[share->id].facts.core_count;
    const struct snug_core_demand demand = {share->tasks, snug_bits_count(given, count), gpus};
    struct snug_core_supply cores;
    snug_core_map free_cores;
    snug_core_map chosen;

    if (!snug_chooses_cores(query) || !demand.tasks || !demand.cores || demand.cores == count)
        return false;
    snug_describe_cores(query, what_if, share->id, free_cores, &cores);
    snug_bits_or(free_cores, given, count);
    snug_choose_cores(&cores, demand, chosen);
    if (!snug_are_better_cores(&cores, demand, chosen, given))
        return false;
    snug_bits_copy(given, chosen, count);
    return true;
}
