/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/test_only.h"

#include "common/minmax.h"
#include "plugins/compat/topology.h"
#include "plugins/controller/node_view.h"
#include "plugins/select/state.h"

/* As many nodes as the job needs by its counts, and as many again for what those do not tell. */
static uint64_t nodes_to_try(const struct job_test_call *call, const node_record_t *node)
{
    const uint32_t for_cpus =
        snug_divide_up(call->job->details->min_cpus, snug_max(node->tot_cores, 1));

    return 2 * (uint64_t)snug_max(for_cpus, snug_max(call->wanted_nodes, call->min_nodes));
}

static bool are_all_like(bitstr_t *nodes, const config_record_t *config)
{
    const node_record_t *node;

    if (config->node_bitmap && bit_super_set(nodes, config->node_bitmap))
        return true;
    for (int i = 0; (node = next_node_in(nodes, &i)); i++) {
        if (!is_same_config(node->config_ptr, config))
            return false;
    }
    return true;
}

/* Under a topology, cons_tres can accept a job on some nodes and refuse it on more. */
static bool can_tell_from_a_part(const job_record_t *job)
{
    return !job->details->req_node_bitmap && !(job->bit_flags & SPREAD_JOB) &&
           topology_in_use() == TOPOLOGY_FLAT && !has_own_topology(job->part_ptr);
}

/* The first of the offered nodes, or NULL if they are unlike or few. */
static bitstr_t *first_nodes(const struct job_test_call *call)
{
    int index = (int)bit_ffs(call->nodes);
    const node_record_t *const first = index < 0 ? NULL : next_node_in(call->nodes, &index);

    if (!first || !can_tell_from_a_part(call->job) || !are_all_like(call->nodes, first->config_ptr))
        return NULL;

    const uint64_t count = nodes_to_try(call, first);

    return 2 * count <= (uint64_t)bit_set_count(call->nodes)
               ? bit_pick_cnt(call->nodes, (bitoff_t)count)
               : NULL;
}

int answer_test_only(const struct job_test_call *call)
{
    struct job_test_call on_few = *call;

    on_few.nodes = first_nodes(call);

    const bool fits = on_few.nodes &&
                      make_job_test_call(state.cons_tres.job_test, &on_few, NULL) == SLURM_SUCCESS;

    if (fits)
        bit_copybits(call->nodes, on_few.nodes);
    FREE_NULL_BITMAP(on_few.nodes);
    return fits ? SLURM_SUCCESS : make_job_test_call(state.cons_tres.job_test, call, NULL);
}
