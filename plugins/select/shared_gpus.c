/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/shared_gpus.h"

#include "common/minmax.h"
#include "plugins/select/bitmaps.h"

uint64_t gpus_of_kind(const struct snug_query *query, uint32_t kind, uint32_t index)
{
    const struct gres_kind wanted = ((const struct job_test *)query->context)->gres[kind];
    const gres_node_state_t *const state = gres_of_node(node_record_table_ptr[index], wanted);
    uint64_t gpus = 0;

    if (!state || wanted.id != any_gpu().id || !state->gres_cnt_avail)
        return 0;
    if (!wanted.type)
        return UINT64_MAX >> snug_left(SNUG_MOST_GPUS, state->gres_cnt_avail);
    for (int line = 0; line < state->topo_cnt; line++) {
        if (state->topo_type_id[line] == wanted.type)
            gpus |= gpu_bits_of(state->topo_gres_bitmap[line]);
    }
    return gpus;
}

static int is_shared(void *gres, void *unused)
{
    (void)unused;
    return gres_id_shared(((const gres_state_t *)gres)->config_flags);
}

gres_state_t *shared_gres_of(uint32_t index)
{
    list_t *const all = node_record_table_ptr[index]->gres_list;

    return all ? list_find_first(all, is_shared, NULL) : NULL;
}

uint32_t list_sharable_gpus(const struct snug_query *query, uint32_t index,
                            struct snug_sharable_gpu gpus[SNUG_MOST_GPUS])
{
    const struct gres_kind wanted = ((const struct job_test *)query->context)->gres[0];
    gres_state_t *const gres = shared_gres_of(index);
    const gres_node_state_t *const state = gres ? gres->gres_data : NULL;
    const gres_node_state_t *const whole = gres_of_node(node_record_table_ptr[index], any_gpu());
    const uint32_t core_count = query->cluster->nodes[index].facts.core_count;

    if (!state || !whole || gres->plugin_id != wanted.id || state->topo_cnt > SNUG_MOST_GPUS)
        return 0;

    const uint64_t allocated_whole = gpu_bits_of(whole->gres_bit_alloc);
    /* MPS runs on one of a node's GPUs at a time. */
    const bool only_in_use = gres_use_busy_dev(gres, false);

    for (uint32_t gpu = 0; gpu < state->topo_cnt; gpu++) {
        bitstr_t *const cores = state->topo_core_bitmap[gpu];
        const bool has_cores = cores && bit_ffs(cores) >= 0 && bit_fls(cores) < core_count;
        const bool is_barred = (allocated_whole >> gpu & 1) ||
                               (only_in_use && !state->topo_gres_cnt_alloc[gpu]) ||
                               (wanted.type && state->topo_type_id[gpu] != wanted.type);

        gpus[gpu] = (struct snug_sharable_gpu){
            .first_core = has_cores ? (uint32_t)bit_ffs(cores) : 0,
            .end_core = has_cores ? (uint32_t)bit_fls(cores) + 1 : core_count,
            .free_shares = is_barred ? 0
                                     : snug_left(state->topo_gres_cnt_avail[gpu],
                                                 state->topo_gres_cnt_alloc[gpu]),
        };
    }
    return state->topo_cnt;
}

void mark_shared_gpus(const struct job_test *test)
{
    const struct snug_query *const query = &test->query;

    if (!query->job.shape.demand.gres_is_gpu || query->job.settings.mode != SNUG_MODE_ENFORCE ||
        !query->cluster->usage.jobs_needing_gpu_maps)
        return;
    for (uint32_t node = 0; snug_bits_next(test->offered, query->cluster->node_count, &node);
         node++) {
        const gres_state_t *const gres =
            query->cluster->usage.nodes[node].jobs_needing_gpu_maps ? shared_gres_of(node) : NULL;
        const gres_node_state_t *const state = gres ? gres->gres_data : NULL;

        for (int gpu = 0; state && state->gres_bit_alloc && gpu < state->topo_cnt &&
                          gpu < bit_size(state->gres_bit_alloc);
             gpu++) {
            if (state->topo_gres_cnt_alloc[gpu])
                bit_set(state->gres_bit_alloc, gpu);
        }
    }
}

struct hidden_shares hide_other_gpus(const struct snug_query *query, const struct snug_offer *offer)
{
    struct hidden_shares hidden = {0};

    for (uint32_t node = 0, place = 0;
         offer->only_gpu && snug_bits_next(offer->nodes, query->cluster->node_count, &node);
         node++, place++) {
        const gres_node_state_t *const state = shared_gres_of(node)->gres_data;

        for (uint32_t gpu = 0; gpu < state->topo_cnt; gpu++) {
            uint64_t *const in_use = &state->topo_gres_cnt_alloc[gpu];

            if (gpu == offer->only_gpu[place])
                continue;
            SNUG_APPEND(hidden, (struct hidden_share){in_use, *in_use});
            *in_use = state->topo_gres_cnt_avail[gpu];
        }
    }
    return hidden;
}

void show_hidden_shares(struct hidden_shares hidden)
{
    for (size_t i = 0; i < hidden.count; i++)
        *hidden.items[i].in_use = hidden.items[i].before;
    free(hidden.items);
}
