/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/fit.h"

#include "common/bill.h"
#include "plugins/select/bitmaps.h"
#include "plugins/select/cores.h"
#include "plugins/select/gres.h"

/* Of the last call, which succeeded. Only a real start has its memory worked out. */
static struct snug_bill bill_of(const struct job_test *test)
{
    const job_resources_t *const resources = test->job->job_resrcs;
    struct snug_bill bill = {.cpus = test->job->total_cpus,
                             .gres = test->first_gres ? test->first_gres->total_gres : 0};

    for (uint32_t i = 0; resources && resources->memory_allocated && i < resources->nhosts; i++)
        bill.memory += resources->memory_allocated[i];
    return bill;
}

static struct snug_node_kind kind_of_nodes(const struct job_test *test, const snug_bits *nodes)
{
    const struct snug_cluster *const cluster = test->sched->cluster;
    struct snug_node_kind kind = {0};
    bool is_first = true;

    for (uint32_t i = 0; snug_bits_next(nodes, cluster->node_count, &i); i++) {
        const struct snug_node_facts *const node = &cluster->nodes[i].facts;
        const struct snug_node_kind own = {
            .threads = test->consumables & (CR_CORE | CR_SOCKET) ? node->idle.threads : 1,
            .cores_per_unit = test->consumables & CR_SOCKET ? node->cores_per_socket : 1,
            .memory = node->idle.all_memory,
        };

        if (is_first)
            kind = own;
        is_first = false;
        snug_node_kind_narrow(&kind, own);
    }
    return kind;
}

/* Whether no allocation on `fewest` or more of `nodes` can cost less than the last call's. */
static bool has_least_bill(const struct job_test *test, const snug_bits *nodes, uint32_t fewest)
{
    const struct snug_job_shape *const shape = &test->sched->job.shape;
    const struct snug_bill bill = bill_of(test);

    /* The first bound holds for any nodes, and spares most jobs the look at each. */
    return !snug_bill_exceeds(bill, snug_least_bill(shape, (struct snug_node_kind){0}, fewest)) ||
           !snug_bill_exceeds(bill, snug_least_bill(shape, kind_of_nodes(test, nodes), fewest));
}

/* Cores and sockets are given whole, so an even split can cost more CPUs. Then it is not made. */
static bool fits_frugally(const struct job_test *test, struct cons_tres_call call)
{
    const job_record_t *const job = test->job;

    if (call_cons_tres(test, &call) != SLURM_SUCCESS)
        return false;

    const uint32_t even_cpus = job->total_cpus;

    if (!call.deals_evenly || call.node_count == 1 || even_cpus <= job->details->min_cpus ||
        has_least_bill(test, call.nodes, call.node_count))
        return true;

    /* Given a node count, cons_tres would keep a whole socket back for each node. */
    struct cons_tres_call uneven = call;

    uneven.deals_evenly = false;
    uneven.node_count = 0;
    uneven.gres_per_node = 0;
    if (call_cons_tres(test, &uneven) == SLURM_SUCCESS && job->total_cpus < even_cpus &&
        job->total_cpus >= job->details->min_cpus)
        return true;
    return call_cons_tres(test, &call) == SLURM_SUCCESS;
}

static bool confirm(const struct job_test *test, const struct snug_layout *layout)
{
    snug_bits *const nodes = nodes_in_plan(test, layout);
    struct cons_tres_call call = {
        .nodes = nodes,
        .node_count = layout->count,
        .gres_per_node = layout->gres_per_node,
        .deals_evenly = true,
        .only_now = true,
        .excluded = hold_back(test, layout),
    };
    bool fits = fits_frugally(test, call);

    /* The cores that we left it may be the wrong ones, such as those far from its GPU. */
    if (!fits && call.excluded) {
        free_core_array(&call.excluded);
        call.deals_evenly = test->sched->job.shape.request.style == SNUG_STYLE_BALANCED;
        fits = fits_frugally(test, call);
    }
    free_core_array(&call.excluded);
    free(nodes);
    return fits;
}

/* The last call has confirmed `layout`. If this returns true, it is the last call again. */
static bool costs_no_more_than_slurms(const struct job_test *test, const snug_bits *nodes,
                                      const struct snug_layout *layout)
{
    if (test->call.mode != SELECT_MODE_RUN_NOW || has_least_bill(test, nodes, layout->fewest))
        return true;

    const struct snug_bill bill = bill_of(test);
    const struct cons_tres_call as_asked = {.nodes = nodes, .only_now = true};

    if (call_cons_tres(test, &as_asked) == SLURM_SUCCESS &&
        test->job->total_cpus >= test->job->details->min_cpus &&
        snug_bill_exceeds(bill, bill_of(test)))
        return false;
    return confirm(test, layout);
}

bool fit_planned(const struct job_test *test, const snug_bits *nodes,
                 const struct snug_layout *plan)
{
    return confirm(test, plan) && costs_no_more_than_slurms(test, nodes, plan);
}

bool fit_tasks_to_gpus(const struct job_test *test)
{
    const struct snug_demand *const demand = &test->sched->job.shape.demand;
    const job_resources_t *const resources = test->job->job_resrcs;

    if (test->sched->left_alone || !demand->gres_is_gpu || !demand->gres_per_job ||
        demand->cpus_per_gres || demand->tasks_per_node || !resources ||
        !resources->tasks_per_node || resources->nhosts == 1)
        return true;

    const struct snug_bill bill = bill_of(test);
    struct snug_layout layout = {.count = resources->nhosts,
                                 .shares =
                                     snug_allocate(resources->nhosts, sizeof(*layout.shares))};
    struct snug_node *const nodes = snug_allocate(layout.count, sizeof(*nodes));
    bool is_granted = true;
    int node = 0;

    for (uint32_t i = 0; i < layout.count && next_node_in(resources->node_bitmap, &node); i++) {
        const struct snug_supply supply = snug_free_supply(test->sched, (uint32_t)node);

        layout.shares[i] = (struct snug_share){(uint32_t)node, resources->tasks_per_node[i], false};
        nodes[i].room = snug_room(demand, &supply);
        nodes[i].free_gres = (uint32_t)gres_chosen_on(test, (uint32_t)node++);
    }
    if (snug_layout_follow_gpus(&layout, nodes)) {
        is_granted = confirm(test, &layout) && !snug_bill_exceeds(bill_of(test), bill);
        for (uint32_t i = 0; i < layout.count; i++)
            is_granted &= gres_chosen_on(test, layout.shares[i].id) == nodes[i].free_gres;
    }
    free(nodes);
    snug_layout_release(&layout);
    return is_granted;
}

/* Adds to Slurm's choice those of `nodes` that are no worse in any of the site's orderings. */
static void add_equals(const struct snug_sched *sched, snug_bits *chosen, const snug_bits *nodes)
{
    const struct snug_cluster *const cluster = sched->cluster;
    const uint32_t switches = cluster->tree ? cluster->tree->count : 0;
    snug_bits *const leaves = snug_bits_create(switches + 1);
    uint64_t lightest = UINT64_MAX;

    for (uint32_t i = 0; snug_bits_next(chosen, cluster->node_count, &i); i++) {
        lightest = snug_min64(lightest, sched->backend.weight(sched, i));
        snug_bits_put(leaves, snug_min(cluster->nodes[i].leaf, switches), true);
    }
    for (uint32_t i = 0; snug_bits_next(nodes, cluster->node_count, &i); i++) {
        if (sched->backend.weight(sched, i) <= lightest && !snug_avoids(sched, i) &&
            snug_bits_has(leaves, snug_min(cluster->nodes[i].leaf, switches)))
            snug_bits_put(chosen, i, true);
    }
    free(leaves);
}

/* Slurm's own answer, which each of the following ways tries to better at no greater cost. */
struct baseline {
    const snug_bits *nodes;
    uint32_t node_count;
    struct snug_bill bill;
};

static bool fits_within(const struct job_test *test, const struct baseline *baseline,
                        struct cons_tres_call call)
{
    return fits_frugally(test, call) && !snug_bill_exceeds(bill_of(test), baseline->bill);
}

static struct cons_tres_call call_on(const struct job_test *test, const snug_bits *nodes,
                                     uint32_t node_count)
{
    return (struct cons_tres_call){
        .nodes = nodes,
        .node_count = node_count,
        .deals_evenly = test->sched->job.shape.request.style == SNUG_STYLE_BALANCED,
        .only_now = true,
    };
}

static bool fits_on_fewer_nodes(const struct job_test *test, const struct baseline *baseline,
                                const snug_bits *nodes)
{
    if (test->sched->job.shape.prefers_most_nodes || baseline->node_count <= test->call.min_nodes)
        return false;

    snug_bits *const equals = snug_bits_create(test->sched->cluster->node_count);
    struct cons_tres_call call = call_on(test, equals, 0);

    snug_bits_copy(equals, baseline->nodes, test->sched->cluster->node_count);
    add_equals(test->sched, equals, nodes);

    const uint32_t estimate = snug_nodes_needed(test->sched, equals, SNUG_SURVEY_FREE);

    call.node_count = least_node_count(test, call, snug_max(estimate, test->call.min_nodes),
                                       baseline->node_count - 1);

    const bool fits = call.node_count && fits_within(test, baseline, call);

    free(equals);
    return fits;
}

static bool fits_planned_on_same_nodes(const struct job_test *test, const struct baseline *baseline)
{
    struct snug_layout layout;
    const bool fits = snug_plan(test->sched, baseline->nodes, SNUG_SURVEY_IN_ORDER, &layout) &&
                      confirm(test, &layout) && !snug_bill_exceeds(bill_of(test), baseline->bill);

    snug_layout_release(&layout);
    return fits;
}

/* For when the plan was wrong or cost more. Returns whether the last call is to be kept. */
static bool better_slurms_choice(const struct job_test *test, const snug_bits *nodes)
{
    snug_bits *const chosen = snug_bits_create(test->sched->cluster->node_count);

    bits_from_bitmap(chosen, test->sched->cluster->node_count, test->call.nodes);

    const struct baseline baseline = {
        .nodes = chosen,
        .node_count = (uint32_t)bit_set_count(test->call.nodes),
        .bill = bill_of(test),
    };
    const bool may_change_nodes = !test->sched->cluster->has_foreign_topology;
    const bool fits =
        (may_change_nodes && (fits_on_fewer_nodes(test, &baseline, nodes) ||
                              fits_planned_on_same_nodes(test, &baseline))) ||
        fits_within(test, &baseline, call_on(test, baseline.nodes, baseline.node_count));

    free(chosen);
    return fits;
}

int fit_searched(struct job_test *test, const snug_bits *nodes, list_t *candidates)
{
    const struct cons_tres_call as_asked = {
        .nodes = nodes, .candidates = candidates, .only_now = true};
    const int result = call_cons_tres(test, &as_asked);

    if (result != SLURM_SUCCESS)
        test->refusal = result;
    /* Where jobs share cores, fewer nodes could mean more sharing, so Slurm's answer stays. */
    if (result != SLURM_SUCCESS || test->sched->left_alone ||
        test->call.mode != SELECT_MODE_RUN_NOW || test->sched->job.may_share_cores ||
        (test->call.preemptees && *test->call.preemptees))
        return result;
    if (!better_slurms_choice(test, nodes))
        return call_cons_tres(test, &as_asked);
    test->sched->decision.layout_reason = test->sched->cluster->has_foreign_topology
                                              ? "nodes chosen by Slurm's topology"
                                          : test->call.min_nodes > 1 ? "node count requested"
                                                                     : "fewest nodes";
    return SLURM_SUCCESS;
}
