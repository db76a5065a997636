/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/cores.h"

#include "plugins/select/allocs.h"
#include "plugins/select/bitmaps.h"
#include "plugins/select/gres.h"

static void exclude_all_but(const struct job_test *test, uint32_t node, const snug_bits *cores,
                            bitstr_t **excluded)
{
    const uint32_t count = test->sched->cluster->nodes[node].facts.core_count;

    FREE_NULL_BITMAP(excluded[node]);
    excluded[node] = bit_alloc(snug_max(count, node_record_table_ptr[node]->tot_cores));
    add_to_bitmap(excluded[node], cores, count);
    bit_not(excluded[node]);
}

bitstr_t **hold_back(const struct job_test *test, const struct snug_layout *layout)
{
    snug_bits *const cores = snug_bits_create(test->sched->cluster->most_cores);
    bitstr_t **excluded = NULL;

    for (const struct snug_share *share = layout->shares; share < layout->shares + layout->count;
         share++) {
        if (!share->is_held_back)
            continue;
        if (!excluded)
            excluded = test->excluded ? copy_core_array(test->excluded) : build_core_array();
        snug_choose_cores_for(test->sched, share, cores);
        exclude_all_but(test, share->id, cores, excluded);
    }
    free(cores);
    return excluded;
}

/* What the last call has given the job on one node. */
struct grant {
    uint32_t node;
    uint32_t cpus;
    uint32_t tasks;
    uint64_t memory;
    uint64_t gres;
};

static struct grant grant_at(const struct job_test *test, uint32_t place, uint32_t node)
{
    const job_resources_t *const resources = test->job->job_resrcs;

    return (struct grant){node, resources->cpus[place],
                          resources->tasks_per_node ? resources->tasks_per_node[place] : 0,
                          resources->memory_allocated ? resources->memory_allocated[place] : 0,
                          gres_chosen_on(test, node)};
}

static bool is_granted_again(const struct job_test *test, const struct grant *grants,
                             uint32_t count)
{
    bool is_same = test->job->job_resrcs && test->job->job_resrcs->nhosts == count;

    for (uint32_t i = 0; is_same && i < count; i++) {
        const struct grant now = grant_at(test, i, grants[i].node);

        is_same = now.cpus == grants[i].cpus && now.tasks == grants[i].tasks &&
                  now.memory == grants[i].memory && now.gres == grants[i].gres;
    }
    return is_same;
}

static bool ask_for(const struct job_test *test, const struct grant *grants, uint32_t count,
                    const snug_bits *cores)
{
    const struct snug_cluster *const cluster = test->sched->cluster;
    snug_bits *const nodes = snug_bits_create(cluster->node_count);
    struct cons_tres_call call = {
        .nodes = nodes,
        .node_count = count,
        .gres_per_node = grants->gres,
        .deals_evenly = true,
        .only_now = true,
        .excluded = build_core_array(),
    };

    for (uint32_t i = 0; i < count; i++) {
        snug_bits_put(nodes, grants[i].node, true);
        exclude_all_but(test, grants[i].node, cores + i * snug_bits_words(cluster->most_cores),
                        call.excluded);
        if (grants[i].gres != grants->gres)
            call.gres_per_node = 0;
    }

    const bool is_granted =
        call_cons_tres(test, &call) == SLURM_SUCCESS && is_granted_again(test, grants, count);

    free_core_array(&call.excluded);
    free(nodes);
    return is_granted;
}

bool improve_cores(const struct job_test *test)
{
    const struct snug_sched *const sched = test->sched;
    job_resources_t *const resources = test->job->job_resrcs;

    if (!resources || !resources->core_bitmap || !snug_chooses_cores(sched))
        return true;

    const uint32_t count = resources->nhosts;
    const size_t words = snug_bits_words(sched->cluster->most_cores);
    struct grant *const grants = snug_allocate(count, sizeof(*grants));
    snug_bits *const cores = snug_allocate(count * words, sizeof(*cores));
    int node = (int)bit_ffs(resources->node_bitmap);
    bool are_better = false;

    for (uint32_t i = 0; i < count && next_node_in(resources->node_bitmap, &node); i++, node++) {
        snug_bits *const own = cores + i * words;

        grants[i] = grant_at(test, i, (uint32_t)node);
        read_core_map(resources, i, sched->cluster->nodes[node].facts.core_count, own);
        are_better |= snug_improve_cores(
            sched, grants[i].node, grants[i].tasks,
            sched->job.shape.demand.gres_is_gpu ? (uint32_t)grants[i].gres : 0, own);
    }

    const bool is_granted = !are_better || ask_for(test, grants, count, cores);

    free(grants);
    free(cores);
    return is_granted;
}
