/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/job_submit/ideal.h"

#include "common/minmax.h"
#include "common/request_text.h"
#include "plugins/controller/node_view.h"

static uint32_t threads_of(const struct snug_node *node)
{
    return snug_max(node_record_table_ptr[node->id]->tpc, 1);
}

/* Cores and sockets are allocated whole, so a share that ends within one wastes the rest of it. */
static bool even_split_may_cost_cpus(const struct snug_demand *demand, uint16_t consumables,
                                     const struct snug_node *nodes, size_t count)
{
    bool threads_differ = false;

    if (!(consumables & CR_CORE))
        return consumables & CR_SOCKET;
    for (size_t i = 0; i < count; i++)
        threads_differ |= threads_of(&nodes[i]) != threads_of(&nodes[0]);
    for (size_t i = 0; i < count; i++) {
        if (!snug_even_split_is_free(demand, threads_of(&nodes[i]), threads_differ))
            return true;
    }
    return false;
}

struct ideal find_ideal(const struct submission *submission, const part_record_t *partition,
                        const struct snug_job_shape *shape, struct snug_arena *arena)
{
    const uint16_t consumables = consumables_in(partition);
    const struct gres_kind gpu = any_gpu();
    struct snug_node *const nodes =
        snug_arena_reserve(arena, partition->total_nodes, sizeof(*nodes));
    struct ideal ideal = {.may_need_several_nodes = shape->request.max_nodes > 1};
    const node_record_t *node;
    const config_record_t *kind = NULL;
    uint32_t useful_nodes_left = 0;
    size_t count = 0;

    for (int i = 0; count < partition->total_nodes && partition->node_bitmap &&
                    (node = next_node_in(partition->node_bitmap, &i));
         i++) {
        /* Nodes of one line in slurm.conf are alike, and a job can use only so many of them. */
        if (node->config_ptr == kind && !useful_nodes_left)
            continue;

        const struct snug_supply supply = idle_supply(node, partition, consumables, gpu);
        const uint32_t room = snug_room(&shape->demand, &supply);

        ideal.most_cpus_on_a_node = snug_max(ideal.most_cpus_on_a_node, node->cpus);
        if (!room || !snug_meets_constraint(node->features, submission->view.features))
            continue;
        if (node->config_ptr != kind)
            useful_nodes_left = snug_most_nodes_of_a_kind(shape, room);
        kind = node->config_ptr;
        useful_nodes_left--;
        ideal.may_need_several_nodes |= room < shape->request.tasks;
        nodes[count++] = (struct snug_node){
            .id = (uint32_t)i,
            .room = room,
            .free_cpus = node->cpus,
            .weight = node->config_ptr->weight,
            .free_gres = supply.gpus,
            .is_avoided = supply.gpus && !shape->demand.gres_is_gpu,
            .cpus_per_core = (uint16_t)snug_cpus_per_core(&shape->demand, supply.threads),
        };
    }
    ideal.layout = snug_plan_among(shape, nodes, count, NULL, arena);
    ideal.even_split_may_cost_cpus =
        even_split_may_cost_cpus(&shape->demand, consumables, nodes, count);
    return ideal;
}
