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

/* The exclusions that keep cons_tres from dealing more to a held-back share, or NULL. */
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

/* Of the last trial, which succeeded. Only a real start has its memory worked out. */
static struct snug_bill bill_of(const job_record_t *job)
{
    const job_resources_t *const resources = job->job_resrcs;
    struct snug_bill bill = {.cpus = job->total_cpus};

    for (uint32_t i = 0; resources && resources->memory_allocated && i < resources->nhosts; i++)
        bill.memory += resources->memory_allocated[i];
    return bill;
}

/* Whether no allocation on `fewest` or more of `nodes` can cost less than the last trial's. */
static bool has_least_bill(const struct attempt *attempt, bitstr_t *nodes, uint32_t fewest)
{
    const struct snug_job_shape *const shape = &attempt->shape;
    const struct snug_bill bill = bill_of(attempt->job);

    /* The first bound holds for any nodes, and spares most jobs the look at each. */
    return !snug_bill_exceeds(bill, snug_least_bill(shape, (struct snug_node_kind){0}, fewest)) ||
           !snug_bill_exceeds(bill, snug_least_bill(shape, kind_of_nodes(attempt, nodes), fewest));
}

/* Cores and sockets are given whole, so an even split can cost more CPUs. Then it is not made. */
static bool fits_frugally(const struct attempt *attempt, struct trial trial)
{
    const job_record_t *const job = attempt->job;

    if (run_trial(attempt, &trial) != SLURM_SUCCESS)
        return false;

    const uint32_t even_cpus = job->total_cpus;

    if (!trial.deals_evenly || trial.node_count == 1 || even_cpus <= job->details->min_cpus ||
        has_least_bill(attempt, trial.nodes, trial.node_count))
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

/* The last trial has confirmed `layout`. If this returns true, it is the last trial again. */
static bool costs_no_more_than_slurms(const struct attempt *attempt, bitstr_t *nodes,
                                      const struct snug_layout *layout)
{
    if (attempt->call.mode != SELECT_MODE_RUN_NOW || has_least_bill(attempt, nodes, layout->fewest))
        return true;

    const struct snug_bill bill = bill_of(attempt->job);
    const struct trial as_asked = {.nodes = nodes, .only_now = true};

    if (run_trial(attempt, &as_asked) == SLURM_SUCCESS &&
        attempt->job->total_cpus >= attempt->job->details->min_cpus &&
        snug_bill_exceeds(bill, bill_of(attempt->job)))
        return false;
    return confirm(attempt, layout);
}

bool fit_planned(struct attempt *attempt, bitstr_t *nodes)
{
    struct snug_layout layout;

    if (attempt->left_alone || attempt->cluster->has_foreign_topology ||
        asks_about_the_future(&attempt->call))
        return false;

    const bool fits = plan_layout(attempt, nodes, SURVEY_NOW, &layout) &&
                      confirm(attempt, &layout) &&
                      costs_no_more_than_slurms(attempt, nodes, &layout);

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

/* Slurm's own answer, which each of the following ways tries to better at no greater cost. */
struct baseline {
    bitstr_t *nodes;
    uint32_t node_count;
    struct snug_bill bill;
};

static bool fits_within(const struct attempt *attempt, const struct baseline *baseline,
                        struct trial trial)
{
    return fits_frugally(attempt, trial) &&
           !snug_bill_exceeds(bill_of(attempt->job), baseline->bill);
}

static struct trial trial_on(const struct attempt *attempt, bitstr_t *nodes, uint32_t node_count)
{
    return (struct trial){
        .nodes = nodes,
        .node_count = node_count,
        .deals_evenly = attempt->shape.request.style == SNUG_STYLE_BALANCED,
        .only_now = true,
    };
}

static bool fits_on_fewer_nodes(const struct attempt *attempt, const struct baseline *baseline,
                                bitstr_t *nodes)
{
    if (attempt->shape.prefers_most_nodes || baseline->node_count <= attempt->call.min_nodes)
        return false;

    struct trial trial = trial_on(attempt, bit_copy(baseline->nodes), 0);

    add_equals(attempt, trial.nodes, nodes);

    const uint32_t estimate = nodes_needed(attempt, trial.nodes, SURVEY_FREE_ROOM);

    trial.node_count = least_node_count(attempt, trial, snug_max(estimate, attempt->call.min_nodes),
                                        baseline->node_count - 1);

    const bool fits = trial.node_count && fits_within(attempt, baseline, trial);

    FREE_NULL_BITMAP(trial.nodes);
    return fits;
}

static bool fits_planned_on_same_nodes(const struct attempt *attempt,
                                       const struct baseline *baseline)
{
    struct snug_layout layout;
    const bool fits = plan_layout(attempt, baseline->nodes, SURVEY_NOW, &layout) &&
                      confirm(attempt, &layout) &&
                      !snug_bill_exceeds(bill_of(attempt->job), baseline->bill);

    snug_layout_release(&layout);
    return fits;
}

/* For when the plan was wrong or cost more. Returns whether the last trial is to be kept. */
static bool better_slurms_choice(const struct attempt *attempt, bitstr_t *nodes)
{
    struct baseline baseline = {
        .nodes = bit_copy(attempt->call.nodes),
        .node_count = (uint32_t)bit_set_count(attempt->call.nodes),
        .bill = bill_of(attempt->job),
    };
    const bool may_change_nodes = !attempt->cluster->has_foreign_topology;
    const bool fits =
        (may_change_nodes && (fits_on_fewer_nodes(attempt, &baseline, nodes) ||
                              fits_planned_on_same_nodes(attempt, &baseline))) ||
        fits_within(attempt, &baseline, trial_on(attempt, baseline.nodes, baseline.node_count));

    FREE_NULL_BITMAP(baseline.nodes);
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
