/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/controller/node_view.h"

#include "common/minmax.h"
#include "common/names.h"

struct gres_kind any_gpu(void)
{
    return (struct gres_kind){.id = gres_build_id((char *)"gpu")};
}

gres_node_state_t *gres_of_node(const node_record_t *node, struct gres_kind kind)
{
    const gres_state_t *const found = kind.id && node && node->gres_list
                                          ? list_find_first(node->gres_list, gres_find_id, &kind.id)
                                          : NULL;

    return found ? found->gres_data : NULL;
}

int line_of_gpu(const gres_node_state_t *gpus, uint32_t gpu)
{
    for (int line = 0; gpus->topo_gres_bitmap && line < gpus->topo_cnt; line++) {
        bitstr_t *const on_line = gpus->topo_gres_bitmap[line];

        if (on_line && gpu < bit_size(on_line) && bit_test(on_line, gpu))
            return line;
    }
    return -1;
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

bool nodes_power_down(void)
{
    return slurm_conf.suspend_program && slurm_conf.resume_program;
}

bool must_boot(const node_record_t *node)
{
    return IS_NODE_POWERED_DOWN(node) || IS_NODE_POWERING_DOWN(node);
}

/* An entry with a count, such as n[1-4]:2, keeps now these nodes up and now those. */
static bool is_excluded_by_name(const node_record_t *node)
{
    const char *const list = slurm_conf.suspend_exc_nodes;
    const char *const count = list ? strrchr(list, ':') : NULL;
    const char *const comma = count ? strchr(count, ',') : NULL;
    const char *const names = comma ? comma + 1 : list;
    struct snug_error ignored;

    return names && snug_hosts_check(names, &ignored) && snug_hosts_have(names, node->name);
}

static bool is_excluded_by_partition(const node_record_t *node)
{
    for (uint16_t i = 0; slurm_conf.suspend_exc_parts && i < node->part_cnt; i++) {
        const part_record_t *const partition = node->part_pptr[i];

        if (partition && snug_names_have(slurm_conf.suspend_exc_parts, partition->name))
            return true;
    }
    return false;
}

enum snug_power power_of(const node_record_t *node)
{
    if (!nodes_power_down())
        return SNUG_NEVER_POWERS_DOWN;
    if (must_boot(node) || IS_NODE_POWERING_UP(node))
        return must_boot(node) ? SNUG_POWERED_DOWN : SNUG_POWERING_UP;
    return node->suspend_time == INFINITE || is_excluded_by_name(node) ||
                   is_excluded_by_partition(node)
               ? SNUG_NEVER_POWERS_DOWN
               : SNUG_POWERED_UP;
}

bool is_same_config(const config_record_t *a, const config_record_t *b)
{
    return a == b ||
           (a->cpus == b->cpus && a->boards == b->boards && a->tot_sockets == b->tot_sockets &&
            a->cores == b->cores && a->threads == b->threads && a->weight == b->weight &&
            a->real_memory == b->real_memory && a->mem_spec_limit == b->mem_spec_limit &&
            a->core_spec_cnt == b->core_spec_cnt && !xstrcmp(a->cpu_spec_list, b->cpu_spec_list) &&
            !xstrcmp(a->gres, b->gres));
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
