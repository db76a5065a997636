/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/controller/node_view.h"

#include "common/minmax.h"

struct gres_kind any_gpu(void)
{
    return (struct gres_kind){.id = gres_build_id((char *)"gpu")};
}

const gres_node_state_t *gres_of_node(const node_record_t *node, struct gres_kind kind)
{
    const gres_state_t *const found = kind.id && node && node->gres_list
                                          ? list_find_first(node->gres_list, gres_find_id, &kind.id)
                                          : NULL;

    return found ? found->gres_data : NULL;
}

uint64_t count_gres(const node_record_t *node, struct gres_kind kind, bool only_free)
{
    const gres_node_state_t *const state = gres_of_node(node, kind);
    uint64_t count = 0;

    if (!state)
        return 0;
    if (state->no_consume && state->gres_cnt_avail)
        return UINT32_MAX;
    if (!kind.type)
        return snug_left(state->gres_cnt_avail, only_free ? state->gres_cnt_alloc : 0);
    for (uint16_t i = 0; i < state->type_cnt; i++) {
        if (state->type_id[i] == kind.type)
            count += snug_left(state->type_cnt_avail[i], only_free ? state->type_cnt_alloc[i] : 0);
    }
    return count;
}

uint32_t most_cpus_on_a_node(const part_record_t *partition)
{
    return partition->max_cpus_per_node == INFINITE ? 0 : partition->max_cpus_per_node;
}

struct snug_supply idle_supply(const node_record_t *node, const part_record_t *partition,
                               uint16_t consumables, struct gres_kind kind)
{
    /* Despite its name, this map has the cores that are not specialised. */
    const uint32_t cores =
        node->node_spec_bitmap ? (uint32_t)bit_set_count(node->node_spec_bitmap) : node->tot_cores;
    const uint64_t memory = snug_left(node->real_memory, node->mem_spec_limit);

    return (struct snug_supply){
        .cores = cores,
        .all_cores = cores,
        .threads = snug_max(node->tpc, 1),
        .most_cpus = partition ? most_cpus_on_a_node(partition) : 0,
        .memory = consumables & CR_MEMORY ? memory : SNUG_MEMORY_NOT_SCHEDULED,
        .all_memory = memory,
        .gres = count_gres(node, kind, false),
        .gpus = node->gres_list
                    ? (uint32_t)snug_min64(count_gres(node, any_gpu(), false), UINT16_MAX)
                    : 0,
    };
}

uint64_t configured_weight(const node_record_t *node)
{
    const bool must_boot = IS_NODE_POWERED_DOWN(node) || IS_NODE_POWERING_DOWN(node);

    return (uint64_t)must_boot << 32 | node->config_ptr->weight;
}

node_record_t *next_node_in(bitstr_t *nodes, int *index)
{
    const int end = (int)snug_min((uint32_t)node_record_count, (uint32_t)bit_size(nodes));

    for (; *index < end; (*index)++) {
        if (bit_test(nodes, *index) && node_record_table_ptr[*index])
            return node_record_table_ptr[*index];
    }
    return NULL;
}
