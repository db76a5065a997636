/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Describes a node's free cores and GPUs, and a job's share of it, to the choice of cores. */
#include "common/sched/rules.h"

#include "common/minmax.h"

void snug_describe_cores(const struct snug_sched *sched, uint32_t node,
                         struct snug_core_supply *supply)
{
    const struct snug_node_facts *const facts = &sched->cluster->nodes[node].facts;

    supply->core_count = facts->core_count;
    supply->domain_cores[SNUG_SOCKET_LEVEL] = facts->cores_per_socket;
    for (int level = SNUG_SOCKET_LEVEL - 1; level >= 0; level--)
        supply->domain_cores[level] = facts->cores_within_socket[level]
                                          ? facts->cores_within_socket[level]
                                          : supply->domain_cores[level + 1];
    supply->free = snug_free_core_map(sched, node);
    supply->gpu_count = facts->idle.gpus && sched->backend.list_gpus
                            ? sched->backend.list_gpus(sched, node, supply->gpus)
                            : 0;
}

static struct snug_core_demand share_of(const struct snug_sched *sched,
                                        const struct snug_supply *supply, uint32_t tasks)
{
    const struct snug_demand *const demand = &sched->job.shape.demand;

    return (struct snug_core_demand){tasks, snug_cores_on_node(demand, supply, tasks),
                                     snug_gpus_on_node(demand, supply, tasks)};
}

bool snug_chooses_cores(const struct snug_sched *sched)
{
    const struct snug_pending_job *const job = &sched->job;

    return job->settings.mode != SNUG_MODE_OFF && job->shape.request.style != SNUG_STYLE_OFF &&
           !job->shape.chose_cores && !job->shape.demand.whole_node && !job->takes_whole_sockets &&
           !job->may_share_cores;
}

uint32_t local_room(const struct snug_sched *sched, uint32_t node, const struct snug_supply *supply,
                    uint32_t level, uint32_t tasks)
{
    struct snug_core_supply cores;

    snug_describe_cores(sched, node, &cores);
    while (tasks && !snug_has_local_cores(&cores, share_of(sched, supply, tasks), level))
        tasks--;
    return tasks;
}

void snug_choose_cores_for(const struct snug_sched *sched, const struct snug_share *share,
                           snug_bits *chosen)
{
    const struct snug_supply supply = snug_free_supply(sched, share->id);
    struct snug_core_supply cores;

    snug_describe_cores(sched, share->id, &cores);
    snug_choose_cores(&cores, share_of(sched, &supply, share->tasks), chosen);
}

bool snug_improve_cores(const struct snug_sched *sched, uint32_t node, uint32_t tasks,
                        uint32_t gpus, snug_bits *given)
{
    const struct snug_cluster_node *const counts = &sched->cluster->nodes[node];
    const uint32_t count = counts->facts.core_count;
    const struct snug_core_demand demand = {tasks, snug_bits_count(given, count), gpus};
    struct snug_core_supply cores;

    if (!snug_chooses_cores(sched) || !tasks || !demand.cores || demand.cores == count ||
        snug_fills_node(sched, node))
        return false;
    snug_describe_cores(sched, node, &cores);
    snug_bits_or(cores.free, given, count);
    snug_choose_cores(&cores, demand, sched->chosen_cores);
    if (!snug_are_better_cores(&cores, demand, sched->chosen_cores, given))
        return false;
    snug_bits_copy(given, sched->chosen_cores, count);
    return true;
}
