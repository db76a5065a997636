/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/place/idle.h"

#include "common/minmax.h"
#include "common/place/plan.h"
#include "common/place/supply.h"

/* Slurm's own choice, or NULL. */
static const struct snug_grant *idle_grant(const struct snug_query *query)
{
    if (!query->memo->knows_idle_grant)
        query->memo->idle_grant =
            query->backend->confirm(query, snug_on_idle_cluster(query),
                                    &(struct snug_offer){.nodes = snug_eligible_nodes(query)});
    query->memo->knows_idle_grant = true;
    return query->memo->idle_grant;
}

const struct snug_grant *snug_grant_on_fewest(const struct snug_query *query,
                                              struct snug_what_if what_if, struct snug_offer offer,
                                              uint32_t least, uint32_t most)
{
    const struct snug_grant *best = NULL;

    /* The count that gave `least` is usually right, so that comes first. */
    for (offer.node_count = least; least <= most; offer.node_count = least + (most - least) / 2) {
        const struct snug_grant *const grant = query->backend->confirm(query, what_if, &offer);

        if (grant) {
            best = grant;
            most = offer.node_count - 1;
        } else {
            least = offer.node_count + 1;
        }
    }
    return best;
}

static uint32_t find_fewest_nodes(const struct snug_query *query)
{
    const snug_bits *const nodes = snug_eligible_nodes(query);
    const uint32_t fewest = snug_nodes_needed(query, snug_on_idle_cluster(query), nodes);

    /* With GRES the count can be too low, and a limit that cannot be met only wastes time. */
    if (!fewest || !query->job.gres_kinds)
        return fewest;

    const struct snug_grant *const slurms = idle_grant(query);
    const struct snug_grant *const least = snug_grant_on_fewest(
        query, snug_on_idle_cluster(query), (struct snug_offer){.nodes = nodes}, fewest,
        slurms ? slurms->node_count : 0);

    return least ? least->node_count : 0;
}

uint32_t snug_fewest_nodes(const struct snug_query *query)
{
    if (!query->memo->knows_fewest_nodes)
        query->memo->fewest_nodes = query->job.fewest_nodes
                                        ? query->job.fewest_nodes
                                        : find_fewest_nodes(snug_with_tasks_per_node_limit(query));
    query->memo->knows_fewest_nodes = true;
    return query->memo->fewest_nodes;
}

/* Slurm has accepted the job, so it must be able to run some time. */
static bool could_ever_comply(const struct snug_query *query)
{
    const struct snug_survey survey =
        snug_survey(query, snug_on_idle_cluster(query), snug_possible_nodes(query));
    const snug_bits *const required = query->job.required_nodes;

    for (uint32_t node = 0; required && snug_bits_next(required, query->cluster->node_count, &node);
         node++) {
        if (!snug_surveyed(&survey, node).room)
            return false;
    }
    return survey.suffices;
}

bool snug_may_be_kept_from_room(const struct snug_query *query)
{
    /* A job that takes whole nodes gets their GPUs too. */
    return query->job.settings.mode != SNUG_MODE_OFF && !query->job.shape.demand.whole_node &&
           could_ever_comply(query);
}

bool snug_limits_tasks_per_node(const struct snug_query *query)
{
    const struct snug_job_shape *const shape = &query->job.shape;

    /* Without GRES Slurm fills its first node, so only a larger one can hold more. */
    return shape->demand.most_tasks_per_node ||
           ((shape->demand.gres_per_node ||
             (shape->demand.memory_per_node && query->cluster->has_unlike_nodes)) &&
            query->backend->confirm && shape->request.tasks > 1 &&
            shape->request.max_nodes != snug_max(shape->request.min_nodes, 1));
}

static uint32_t idle_room(const struct snug_query *query, uint32_t node)
{
    const struct snug_supply supply = snug_free_supply(query, snug_on_idle_cluster(query), node);

    return snug_room(&query->job.shape.demand, &supply);
}

bool snug_may_crowd_a_node(const struct snug_query *query, const struct snug_layout *plan)
{
    const struct snug_cluster *const cluster = query->cluster;
    const struct snug_demand *const demand = &query->job.shape.demand;
    const struct snug_share largest = plan->shares[0];
    const struct snug_node_facts *const facts = &cluster->nodes[largest.id].facts;

    if (!snug_limits_tasks_per_node(query))
        return false;
    /* Slurm first tries only the sockets that are beside the job's GRES. */
    if (demand->gres_per_node &&
        snug_cores_for(demand, largest.tasks, facts->idle.threads) > facts->cores_per_socket)
        return true;
    for (uint32_t node = 0; cluster->has_unlike_nodes && node < cluster->node_count; node++) {
        if (node > 0 && !snug_bits_has(cluster->nodes_unlike_previous, node) &&
            snug_can_use_node_totals(query))
            continue;

        const uint32_t room = idle_room(query, node);

        if (room && room < largest.tasks)
            return true;
    }
    return false;
}

const struct snug_query *snug_with_tasks_per_node_limit(const struct snug_query *query)
{
    const bool is_due =
        snug_limits_tasks_per_node(query) && !query->job.shape.demand.most_tasks_per_node;
    const struct snug_grant *const grant = is_due ? idle_grant(query) : NULL;

    if (!grant)
        return query;

    struct snug_query *const limited = snug_arena_copy(query->arena, query, 1, sizeof(*query));
    struct snug_job_shape *const shape = &limited->job.shape;

    for (uint32_t node = 0; snug_bits_next(grant->nodes, query->cluster->node_count, &node); node++)
        shape->demand.most_tasks_per_node =
            snug_max(shape->demand.most_tasks_per_node, idle_room(query, node));
    if (shape->demand.gres_per_node)
        shape->request.min_nodes = snug_max(shape->request.min_nodes, grant->node_count);
    return limited;
}
