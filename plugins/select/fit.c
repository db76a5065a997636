/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/fit.h"

#include "common/minmax.h"
#include "plugins/select/books.h"
#include "plugins/select/survey.h"

/* All of a node but the cores for `tasks`, which are spread over its sockets task by task. */
static bitstr_t *cores_beyond(const struct attempt *attempt, const node_record_t *node,
                              uint32_t tasks)
{
    const struct snug_demand *const demand = &attempt->shape.demand;
    const uint32_t per_task = snug_cores_for(demand, 1, node->tpc);
    bitstr_t *free_cores = free_core_map(attempt, node);
    bitstr_t *const beyond = bit_alloc(node->tot_cores);
    uint32_t missing =
        snug_min(snug_cores_for(demand, tasks, node->tpc), (uint32_t)bit_set_count(free_cores));

    bit_set_all(beyond);
    for (int socket = 0; missing > 0; socket = (socket + 1) % node->tot_sockets) {
        uint32_t wanted = snug_min(per_task, missing);

        for (int core = socket * node->cores; wanted && core < (socket + 1) * node->cores; core++) {
            if (bit_test(free_cores, core) && bit_test(beyond, core)) {
                bit_clear(beyond, core);
                wanted--;
                missing--;
            }
        }
    }
    FREE_NULL_BITMAP(free_cores);
    return beyond;
}

/* The exclusions that keep cons_tres from dealing more to a held-back share. NULL if there is none.
 */
static bitstr_t **hold_back(const struct attempt *attempt, const struct snug_layout *layout)
{
    bitstr_t **excluded = NULL;

    for (uint32_t i = 0; i < layout->count; i++) {
        const struct snug_share *const share = &layout->shares[i];

        if (!share->is_held_back)
            continue;
        if (!excluded)
            excluded = attempt->excluded ? copy_core_array(attempt->excluded) : build_core_array();
        FREE_NULL_BITMAP(excluded[share->id]);
        excluded[share->id] = cores_beyond(attempt, node_record_table_ptr[share->id], share->tasks);
    }
    return excluded;
}

/* Cores and sockets are given whole, so an even split can cost more CPUs. Then it is not made. */
static bool fits_frugally(const struct attempt *attempt, struct trial trial)
{
    const job_record_t *const job = attempt->job;

    if (run_trial(attempt, &trial) != SLURM_SUCCESS)
        return false;

    const uint32_t even_cpus = job->total_cpus;

    if (!trial.deals_evenly || trial.node_count == 1 || even_cpus <= job->details->min_cpus + 1)
        return true;

    /* Given a node count, cons_tres would keep a whole socket back for each node. */
    struct trial uneven = trial;

    uneven.deals_evenly = false;
    uneven.node_count = 0;
    if (run_trial(attempt, &uneven) == SLURM_SUCCESS && job->total_cpus < even_cpus &&
        job->total_cpus >= job->details->min_cpus)
        return true;
    return run_trial(attempt, &trial) == SLURM_SUCCESS;
}

static bool confirm(const struct attempt *attempt, const struct snug_layout *layout)
{
    struct trial trial = {
        .nodes = bit_alloc(bit_size(attempt->offered)),
        .node_count = layout->count,
        .deals_evenly = true,
        .only_now = true,
        .excluded = hold_back(attempt, layout),
    };

    for (uint32_t i = 0; i < layout->count; i++)
        bit_set(trial.nodes, layout->shares[i].id);

    bool fits = fits_frugally(attempt, trial);

    /* The cores that we left it may be the wrong ones, such as those far from its GPU. */
    if (!fits && trial.excluded) {
        free_core_array(&trial.excluded);
        trial.deals_evenly = attempt->shape.request.style == SNUG_STYLE_BALANCED;
        fits = fits_frugally(attempt, trial);
    }
    free_core_array(&trial.excluded);
    FREE_NULL_BITMAP(trial.nodes);
    return fits;
}

bool fit_planned(struct attempt *attempt, bitstr_t *nodes)
{
    struct snug_layout layout;

    if (attempt->left_alone || attempt->cluster->has_foreign_topology ||
        asks_about_the_future(&attempt->call))
        return false;

    const bool fits = plan_layout(attempt, nodes, SURVEY_NOW, &layout) && confirm(attempt, &layout);

    if (fits)
        attempt->reason = layout.reason;
    snug_layout_release(&layout);
    return fits;
}

/* Adds to Slurm's choice those of `nodes` that are no worse in any of the site's orderings. */
static void add_equals(const struct attempt *attempt, bitstr_t *chosen, bitstr_t *nodes)
{
    const struct cluster *const cluster = attempt->cluster;
    const uint32_t switches = cluster->tree ? cluster->tree->count : 0;
    bitstr_t *leaves = bit_alloc(switches + 1);
    uint64_t lightest = UINT64_MAX;
    const node_record_t *node;

    for (int i = 0; (node = next_node_in(chosen, &i)); i++) {
        lightest = snug_min64(lightest, scheduling_weight(attempt, node));
        bit_set(leaves, snug_min(cluster->leaves[i], switches));
    }
    for (int i = 0; (node = next_node_in(nodes, &i)); i++) {
        if (scheduling_weight(attempt, node) <= lightest && !has_unwanted_gpus(attempt, node) &&
            bit_test(leaves, snug_min(cluster->leaves[i], switches)))
            bit_set(chosen, i);
    }
    FREE_NULL_BITMAP(leaves);
}

/* For when the planner's estimate was wrong. Returns whether the last trial succeeded. */
static bool better_slurms_choice(struct attempt *attempt, bitstr_t *nodes)
{
    const uint32_t slurms_count = (uint32_t)bit_set_count(attempt->call.nodes);
    const bool count_is_fixed = attempt->shape.prefers_most_nodes ||
                                slurms_count <= attempt->call.min_nodes ||
                                attempt->cluster->has_foreign_topology;
    struct trial trial = {
        .nodes = bit_copy(attempt->call.nodes),
        .deals_evenly = attempt->shape.request.style == SNUG_STYLE_BALANCED,
        .only_now = true,
    };

    if (!count_is_fixed) {
        bitstr_t *slurms_choice = trial.nodes;

        trial.nodes = bit_copy(slurms_choice);
        add_equals(attempt, trial.nodes, nodes);

        const uint32_t estimate = nodes_needed(attempt, trial.nodes, SURVEY_FREE_ROOM);

        trial.node_count = least_node_count(
            attempt, trial, snug_max(estimate, attempt->call.min_nodes), slurms_count - 1);
        if (!trial.node_count)
            bit_copybits(trial.nodes, slurms_choice);
        FREE_NULL_BITMAP(slurms_choice);
    }
    if (!trial.node_count)
        trial.node_count = slurms_count;

    const bool fits = fits_frugally(attempt, trial);

    FREE_NULL_BITMAP(trial.nodes);
    return fits;
}

int fit_searched(struct attempt *attempt, bitstr_t *nodes, list_t *candidates)
{
    const struct trial as_asked = {.nodes = nodes, .candidates = candidates, .only_now = true};
    const int result = run_trial(attempt, &as_asked);

    attempt->reason = NULL;
    if (result != SLURM_SUCCESS)
        attempt->refusal = result;
    /* Where jobs share cores, fewer nodes could mean more sharing, so Slurm's answer stays. */
    if (result != SLURM_SUCCESS || attempt->left_alone ||
        attempt->call.mode != SELECT_MODE_RUN_NOW || may_share_cores(attempt) ||
        (attempt->call.preemptees && *attempt->call.preemptees))
        return result;
    if (!better_slurms_choice(attempt, nodes))
        return run_trial(attempt, &as_asked);
    attempt->reason = attempt->cluster->has_foreign_topology ? "nodes chosen by Slurm's topology"
                      : attempt->call.min_nodes > 1          ? "node count requested"
                                                             : "fewest nodes";
    return SLURM_SUCCESS;
}
