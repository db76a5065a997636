/* SPDX-License-Identifier: GPL-2.0-or-later */
/* CoresPerGPU: whom it holds for, and which cores it keeps. common/room.c counts them. */
#include "common/sched/rules.h"

#include "common/minmax.h"

/* Slurm has accepted the job, so it must be able to run some time. */
static bool could_ever_comply(struct snug_sched *sched)
{
    const uint32_t count = sched->cluster->node_count;
    const snug_bits *const required = sched->job.required_nodes;

    if (!snug_survey(sched, names_all_its_nodes(sched) ? required : eligible_to_job(sched),
                     SNUG_SURVEY_IDLE))
        return false;
    for (uint32_t node = 0; required && snug_bits_next(required, count, &node); node++) {
        if (!sched->room[node])
            return false;
    }
    return true;
}

void find_whether_cores_are_kept(struct snug_sched *sched)
{
    /* A job that takes whole nodes gets their GPUs too. */
    sched->keeps_cores_for_gpus = sched->cluster->keeps_cores_for_gpus &&
                                  sched->job.settings.mode != SNUG_MODE_OFF &&
                                  !sched->job.shape.demand.whole_node;
    if (sched->keeps_cores_for_gpus)
        sched->keeps_cores_for_gpus = could_ever_comply(sched);
}

bool has_all_nodes_to_itself(struct snug_sched *sched)
{
    const snug_bits *const eligible = eligible_to_job(sched);

    for (uint32_t node = 0; snug_bits_next(eligible, sched->cluster->node_count, &node); node++) {
        if (sched->cluster->nodes[node].allocs || !snug_bits_has(sched->question.offered, node))
            return false;
    }
    return true;
}

static uint32_t cores_kept_on(const struct snug_sched *sched, uint32_t node)
{
    if (!sched->keeps_cores_for_gpus || !sched->cluster->limits[node].cores_per_gpu)
        return 0;

    const struct snug_demand *const demand = &sched->job.shape.demand;
    const struct snug_supply supply = snug_free_supply(sched, node);
    const uint32_t tasks = snug_min(snug_room(demand, &supply), sched->job.shape.request.tasks);

    return supply.cores -
           snug_cores_not_kept(&supply, snug_gpus_on_node(demand, &supply, snug_max(tasks, 1)));
}

void hold_back_from_kept_cores(const struct snug_sched *sched, struct snug_layout *plan)
{
    for (uint32_t i = 0; sched->keeps_cores_for_gpus && i < plan->count; i++)
        plan->shares[i].is_held_back |= cores_kept_on(sched, plan->shares[i].id) > 0;
}

bool snug_find_kept_cores(const struct snug_sched *sched, uint32_t node, snug_bits *kept)
{
    const struct snug_node_facts *const facts = &sched->cluster->nodes[node].facts;
    uint32_t left = cores_kept_on(sched, node);

    if (!left)
        return false;

    const snug_bits *const free_cores = snug_free_core_map(sched, node);

    /* The last cores of each socket in turn. */
    snug_bits_fill(kept, facts->core_count, false);
    for (uint32_t place = facts->cores_per_socket; left && place-- > 0;) {
        for (uint32_t core = place; left && core < facts->core_count;
             core += facts->cores_per_socket) {
            snug_bits_put(kept, core, snug_bits_has(free_cores, core));
            left -= snug_bits_has(free_cores, core);
        }
    }
    return true;
}

uint32_t snug_stranded_gpus(const struct snug_cluster_node *node)
{
    return (uint32_t)snug_left(snug_left(node->facts.idle.gpus, node->busy_gpus),
                               snug_left(node->facts.idle.cores, node->busy_cores));
}
