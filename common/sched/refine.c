/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/sched/refine.h"

#include "common/place/locality.h"
#include "common/place/survey.h"
#include "common/rules/cap.h"
#include "common/sched/grant.h"

static bool has_same_gres(const struct snug_grant *grant, const struct snug_grant *other)
{
    bool is_same = other && other->on_nodes && other->node_count == grant->node_count;

    for (uint32_t i = 0; is_same && i < grant->node_count; i++)
        is_same = other->on_nodes[i].gres == grant->on_nodes[i].gres;
    return is_same;
}

static const struct snug_grant *with_tasks_following_gpus(const struct snug_grant *grant)
{
    const struct snug_query *const query = grant->query;
    const struct snug_demand *const demand = &query->job.shape.demand;
    const uint32_t count = grant->node_count;

    if (query->skip_layout_reason || !demand->gres_is_gpu || !demand->gres_per_job ||
        demand->cpus_per_gres || demand->tasks_per_node || count == 1)
        return grant;

    struct snug_node *const nodes = snug_arena_allocate(query->arena, count, sizeof(*nodes));
    struct snug_layout layout = {.count = count,
                                 .shares = snug_arena_copy(query->arena, grant->layout.shares,
                                                           count, sizeof(*layout.shares))};

    for (uint32_t i = 0; i < count; i++) {
        nodes[i].room = snug_survey_node(query, grant->what_if, layout.shares[i].id).room;
        nodes[i].free_gres = (uint32_t)grant->on_nodes[i].gres;
    }

    const struct snug_grant *const other = snug_layout_follow_gpus(&layout, nodes)
                                               ? snug_grant_layout(query, grant->what_if, &layout)
                                               : NULL;

    return has_same_gres(grant, other) && !snug_bill_exceeds(other->bill, grant->bill) ? other
                                                                                       : grant;
}

static bool differs_only_in_cores(const struct snug_grant *grant, const struct snug_grant *other)
{
    bool is_same = has_same_gres(grant, other);

    for (uint32_t i = 0; is_same && i < grant->node_count; i++)
        is_same = other->layout.shares[i].tasks == grant->layout.shares[i].tasks &&
                  other->on_nodes[i].cpus == grant->on_nodes[i].cpus &&
                  other->on_nodes[i].memory == grant->on_nodes[i].memory;
    return is_same;
}

static const struct snug_grant *with_better_cores(const struct snug_grant *grant)
{
    const struct snug_query *const query = grant->query;
    struct snug_node_grant *const wanted =
        snug_arena_copy(query->arena, grant->on_nodes, grant->node_count, sizeof(*wanted));
    struct snug_offer offer = {.nodes = grant->nodes,
                               .node_count = grant->node_count,
                               .gres_per_node = wanted->gres,
                               .deals_evenly = true};

    for (uint32_t i = 0; i < grant->node_count; i++) {
        const struct snug_share *const share = &grant->layout.shares[i];
        const uint32_t gpus = query->job.shape.demand.gres_is_gpu ? (uint32_t)wanted[i].gres : 0;

        wanted[i].cores = snug_bits_clone(query->arena, wanted[i].cores,
                                          query->cluster->nodes[share->id].facts.core_count);
        if (!wanted[i].cores_follow_gres && !snug_fills_node(query, share->id) &&
            snug_improve_cores(query, grant->what_if, share, gpus, wanted[i].cores))
            offer.only_cores = wanted;
        if (wanted[i].gres != wanted->gres)
            offer.gres_per_node = 0;
    }

    const struct snug_grant *const other =
        offer.only_cores ? query->backend->confirm(query, grant->what_if, &offer) : NULL;

    return differs_only_in_cores(grant, other) ? other : grant;
}

const struct snug_grant *snug_refine(const struct snug_grant *grant)
{
    if (!grant->on_nodes || grant->preempts)
        return grant;
    grant = with_tasks_following_gpus(grant);
    return grant->on_nodes->cores ? with_better_cores(grant) : grant;
}
