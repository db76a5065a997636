/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/exclusive_topo.h"

#include "plugins/compat/topology.h"
#include "plugins/controller/node_view.h"
#include "plugins/controller/preemption.h"
#include "plugins/select/state.h"

void withhold_exclusive_topo(struct job_test *test)
{
    const struct snug_jobs *const suspended = &state.cluster->jobs[SNUG_JOB_SUSPENDED];

    if (!suspended->count || !topology_has_exclusive_parts())
        return;
    for (size_t i = 0; i < suspended->count; i++) {
        const job_record_t *const victim = find_job_record(suspended->items[i]->id);

        if (!(has_exclusive_topo(victim) || has_exclusive_topo(test->job)) ||
            !snug_awaits_resume(suspended->items[i]) || outranks(test->job, victim))
            continue;

        bitstr_t *nodes = whole_topo_of(victim);

        for (int node = 0; next_node_in(nodes, &node); node++)
            snug_bits_put(test->offered, (uint32_t)node, false);
        FREE_NULL_BITMAP(nodes);
    }
}

bool is_kept_out_by_exclusive_topo(const job_record_t *victim)
{
    if (!topology_has_exclusive_parts())
        return false;

    bitstr_t *nodes = whole_topo_of(victim);
    bool clashes = false;

    for (int node = 0; state.cluster && !clashes && next_node_in(nodes, &node); node++) {
        for (const struct snug_alloc *alloc = state.cluster->nodes[node].allocs; alloc;
             alloc = alloc->next) {
            const job_record_t *const other = find_job_record(alloc->job->id);

            clashes |= other && IS_JOB_RUNNING(other) &&
                       (has_exclusive_topo(victim) || has_exclusive_topo(other));
        }
    }
    FREE_NULL_BITMAP(nodes);
    return clashes;
}
