/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/sched/grant.h"

#include "common/minmax.h"
#include "common/place/idle.h"
#include "common/place/plan.h"

static struct snug_node_kind kind_of_nodes(const struct snug_query *query, const snug_bits *nodes)
{
    const struct snug_cluster *const cluster = query->cluster;
    struct snug_node_kind kind = {0};
    bool is_first = true;

    for (uint32_t i = 0; snug_bits_next(nodes, cluster->node_count, &i);
         i = snug_cluster_end_of_like_nodes(cluster, NULL, nodes, i, false)) {
        const struct snug_node_facts *const node = &cluster->nodes[i].facts;
        const struct snug_node_kind own = {
            .threads = query->job.shape.demand.is_billed_by_thread ? 1 : node->idle.threads,
            .cores_per_unit = query->job.takes_whole_sockets ? node->cores_per_socket : 1,
            .memory = node->idle.all_memory,
        };

        if (is_first)
            kind = own;
        is_first = false;
        snug_node_kind_narrow(&kind, own);
    }
    return kind;
}

/* Whether no allocation on `fewest` or more of `nodes` can cost less. */
static bool has_least_bill(const struct snug_grant *grant, const snug_bits *nodes, uint32_t fewest)
{
    const struct snug_job_shape *const shape = &grant->query->job.shape;

    /* The first bound holds for any nodes, and spares most jobs the look at each. */
    return !snug_bill_exceeds(grant->bill,
                              snug_least_bill(shape, (struct snug_node_kind){0}, fewest)) ||
           !snug_bill_exceeds(grant->bill,
                              snug_least_bill(shape, kind_of_nodes(grant->query, nodes), fewest));
}

/* cons_tres 22.05 may grant fewer. */
static bool has_all_its_cpus(const struct snug_grant *grant)
{
    return grant->bill.cpus >= grant->query->job.min_cpus;
}

/* Cores and sockets are given whole, so an even split can cost more CPUs. Then it is not made. */
static const struct snug_grant *grant_without_extra_cpus(const struct snug_query *query,
                                                         struct snug_what_if what_if,
                                                         struct snug_offer offer)
{
    const struct snug_grant *const even = query->backend->confirm(query, what_if, &offer);

    if (!even || !offer.deals_evenly || offer.node_count == 1 ||
        even->bill.cpus <= query->job.min_cpus ||
        has_least_bill(even, offer.nodes, offer.node_count))
        return even;
    /* Given a node count, cons_tres would keep a whole socket back for each node. */
    offer.deals_evenly = false;
    offer.node_count = 0;
    offer.gres_per_node = 0;

    const struct snug_grant *const uneven = query->backend->confirm(query, what_if, &offer);

    return uneven && uneven->bill.cpus < even->bill.cpus && has_all_its_cpus(uneven) ? uneven
                                                                                     : even;
}

const struct snug_grant *snug_grant_layout(const struct snug_query *query,
                                           struct snug_what_if what_if,
                                           const struct snug_layout *layout)
{
    struct snug_offer offer = snug_offer_of(query, layout);

    offer.gres_per_node = layout->gres_per_node;
    offer.deals_evenly = true;
    for (uint32_t i = 0; i < layout->count; i++)
        offer.limits_exact_shares |= layout->shares[i].is_exact;

    const struct snug_grant *const grant = grant_without_extra_cpus(query, what_if, offer);

    if (grant || !offer.limits_exact_shares)
        return grant;
    /* The cores that we left it may be the wrong ones, such as those far from its GPU. */
    offer.limits_exact_shares = false;
    offer.deals_evenly = query->job.shape.request.style == SNUG_STYLE_BALANCED;
    return grant_without_extra_cpus(query, what_if, offer);
}

/* Of its nodes alone, with a task on each. */
static struct snug_cost cost_of_nodes(const struct snug_grant *grant)
{
    const struct snug_query *const query = grant->query;
    struct snug_layout layout = {
        .shares = snug_arena_reserve(query->arena, grant->node_count, sizeof(*layout.shares))};

    for (uint32_t node = 0; snug_bits_next(grant->nodes, query->cluster->node_count, &node); node++)
        layout.shares[layout.count++] = (struct snug_share){.id = node, .tasks = 1};
    return snug_cost_of_layout(query, grant->what_if, &layout);
}

/* More CPUs may be booted only for lighter nodes, or to keep off avoided ones. */
static bool boots_more(const struct snug_grant *grant, const struct snug_grant *slurms)
{
    if (!grant->query->job.nodes_power_down)
        return false;

    const struct snug_cost own = cost_of_nodes(grant);
    const struct snug_cost floor = cost_of_nodes(slurms);

    return own.terms[SNUG_COST_BOOTED_CPUS] > floor.terms[SNUG_COST_BOOTED_CPUS] &&
           own.terms[SNUG_COST_HEAVIEST_BOOT] >= floor.terms[SNUG_COST_HEAVIEST_BOOT] &&
           own.terms[SNUG_COST_TASKS_ON_AVOIDED_NODES] >=
               floor.terms[SNUG_COST_TASKS_ON_AVOIDED_NODES];
}

static bool costs_more(const struct snug_grant *grant, const struct snug_grant *slurms)
{
    return snug_bill_exceeds(grant->bill, slurms->bill) || boots_more(grant, slurms);
}

/* The planner boots the fewest CPUs unless switches or a limit on nodes have had their say first.
 */
static bool may_boot_too_many(const struct snug_query *query, const struct snug_layout *plan)
{
    const struct snug_job_shape *const shape = &query->job.shape;
    const bool has_few_nodes = shape->demand.memory_per_node || shape->demand.gres_per_node ||
                               (plan->count > 1 && plan->count == shape->request.max_nodes);

    return plan->cost.terms[SNUG_COST_BOOTED_CPUS] && query->cluster->has_unlike_nodes &&
           (query->cluster->tree || has_few_nodes);
}

const struct snug_grant *snug_unless_slurm_does_better(const struct snug_grant *grant,
                                                       const snug_bits *nodes,
                                                       const struct snug_layout *plan)
{
    if (!grant || grant->query->question.purpose != SNUG_TO_START)
        return grant;

    const struct snug_query *const query = grant->query;
    /* Such a plan goes by the idle partition, and Slurm may need fewer nodes as things are. */
    const bool is_spread = query->job.shape.demand.most_tasks_per_node;

    if (!is_spread && has_least_bill(grant, nodes, plan->fewest) && !may_boot_too_many(query, plan))
        return grant;

    const struct snug_grant *const slurms =
        query->backend->confirm(query, grant->what_if, &(struct snug_offer){.nodes = nodes});
    const bool is_worse = slurms && ((is_spread && slurms->node_count < plan->count) ||
                                     (has_all_its_cpus(slurms) && costs_more(grant, slurms)));

    return is_worse ? NULL : grant;
}

/* Slurm's nodes, and those of its offer that are up, as light, on its switches and not avoided. */
static const snug_bits *nodes_like_slurms(const struct snug_grant *slurms)
{
    const struct snug_query *const query = slurms->query;
    const uint32_t count = query->cluster->node_count;
    const uint32_t switches = query->cluster->tree ? query->cluster->tree->count : 0;
    snug_bits *const nodes = snug_bits_clone(query->arena, slurms->nodes, count);
    snug_bits *const leaves = snug_bits_in(query->arena, switches + 1);
    uint64_t lightest = UINT64_MAX;

    for (uint32_t i = 0; snug_bits_next(slurms->nodes, count, &i); i++) {
        const struct snug_node node = snug_describe_node(query, slurms->what_if, i);

        lightest = snug_min64(lightest, node.weight);
        snug_bits_put(leaves, snug_min(node.leaf, switches), true);
    }
    for (uint32_t i = 0; snug_bits_next(slurms->offer.nodes, count, &i); i++) {
        const struct snug_node node = snug_describe_node(query, slurms->what_if, i);

        if (node.weight <= lightest && !node.is_avoided && node.power != SNUG_POWERED_DOWN &&
            snug_bits_has(leaves, snug_min(node.leaf, switches)))
            snug_bits_put(nodes, i, true);
    }
    return nodes;
}

/* `grant`, if it is no worse than Slurm's own in its bill and in the site's ordering. */
static const struct snug_grant *if_no_worse(const struct snug_grant *grant,
                                            const struct snug_grant *slurms)
{
    if (!grant || costs_more(grant, slurms))
        return NULL;

    const struct snug_cost own = snug_cost_of_layout(grant->query, grant->what_if, &grant->layout);
    const struct snug_cost floor =
        snug_cost_of_layout(slurms->query, slurms->what_if, &slurms->layout);

    return snug_cost_compare(&own, &floor, SNUG_COST_TASKS_ON_AVOIDED_NODES) <= 0 ? grant : NULL;
}

static struct snug_offer offer_on(const struct snug_query *query, const snug_bits *nodes,
                                  uint32_t node_count)
{
    return (struct snug_offer){
        .nodes = nodes,
        .node_count = node_count,
        .deals_evenly = query->job.shape.request.style == SNUG_STYLE_BALANCED,
    };
}

static const struct snug_grant *on_fewer_nodes(const struct snug_grant *slurms)
{
    const struct snug_query *const query = slurms->query;
    const uint32_t least = snug_max(query->job.shape.request.min_nodes, 1);

    if (query->job.shape.prefers_most_nodes || slurms->node_count <= least)
        return NULL;

    const snug_bits *const nodes = nodes_like_slurms(slurms);
    const uint32_t needed = snug_nodes_needed(query, slurms->what_if, nodes);
    /* If the job does not fit by our count, fewer nodes may not hold all that it asked for. */
    const struct snug_grant *const fewest =
        needed ? snug_grant_on_fewest(query, slurms->what_if, offer_on(query, nodes, 0),
                                      snug_max(needed, least), slurms->node_count - 1)
               : NULL;

    return fewest ? grant_without_extra_cpus(query, slurms->what_if, fewest->offer) : NULL;
}

static const struct snug_grant *planned_on_same_nodes(const struct snug_grant *slurms)
{
    const struct snug_survey survey = snug_survey(slurms->query, slurms->what_if, slurms->nodes);
    const struct snug_layout layout = snug_plan(slurms->query, &survey);

    return layout.count ? snug_grant_layout(slurms->query, slurms->what_if, &layout) : NULL;
}

const struct snug_grant *snug_better_slurms_choice(const struct snug_grant *slurms)
{
    const struct snug_query *const query = slurms->query;
    const struct snug_grant *better = NULL;

    if (!snug_slurm_picks_by_topology(query) && !snug_limits_tasks_per_node(query)) {
        better = if_no_worse(on_fewer_nodes(slurms), slurms);
        better = better ? better : if_no_worse(planned_on_same_nodes(slurms), slurms);
    }
    if (better)
        return better;
    /* There is nothing to even out. */
    if (slurms->node_count == 1 || query->job.shape.request.style != SNUG_STYLE_BALANCED)
        return slurms;
    return if_no_worse(grant_without_extra_cpus(query, slurms->what_if,
                                                offer_on(query, slurms->nodes, slurms->node_count)),
                       slurms);
}
