/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/sched/shortlist.h"

#include "common/place/consecutive.h"
#include "common/place/plan.h"
#include "common/sched/grant.h"

bool snug_may_pick_nodes(const struct snug_query *query, uint32_t despite)
{
    const struct snug_pending_job *const job = &query->job;

    for (enum snug_choice choice = 0; choice < SNUG_CHOICE_COUNT; choice++) {
        if (job->shape.chose[choice] && !(despite >> choice & 1))
            return false;
    }
    return job->settings.mode != SNUG_MODE_OFF && job->shape.request.style != SNUG_STYLE_OFF &&
           !job->shape.prefers_most_nodes && !job->has_foreign_topology;
}

/* What matters of a node that a job gets whole. */
static bool is_like(const struct snug_node *a, const struct snug_node *b)
{
    return a->room == b->room && a->free_cpus == b->free_cpus && a->free_gres == b->free_gres &&
           a->weight == b->weight;
}

static bool is_as_good(const struct snug_node *a, const struct snug_node *b)
{
    return is_like(a, b) && a->free_memory == b->free_memory && a->free_gpus == b->free_gpus &&
           a->power == b->power;
}

struct likeness {
    snug_bits *as_good; /* the nodes that are as good as the model */
    bool are_all_like;
    bool are_all_as_good;
};

static bool run_has_weight(const struct snug_query *query, const struct snug_like_nodes *run,
                           uint64_t weight)
{
    for (uint32_t node = run->first; query->backend->weight && node < run->end; node++) {
        if (query->backend->weight(query, node) != weight)
            return false;
    }
    return true;
}

/* Of the nodes with room. */
static struct likeness compare_with(const struct snug_query *query,
                                    const struct snug_survey *survey, uint32_t model_node)
{
    const struct snug_node model = snug_describe_node(query, survey->what_if, model_node);
    struct likeness likeness = {snug_bits_in(query->arena, query->cluster->node_count), true, true};

    for (const struct snug_like_nodes *run = survey->runs; run < survey->runs + survey->run_count;
         run++) {
        if (!run->room)
            continue;

        const struct snug_node node = snug_describe_run(query, survey->what_if, run);
        const bool has_one_weight = run_has_weight(query, run, node.weight);
        const bool is_good = has_one_weight && is_as_good(&node, &model);

        likeness.are_all_like &= has_one_weight && is_like(&node, &model);
        likeness.are_all_as_good &= is_good;
        for (uint32_t i = run->first; is_good && i < run->end; i++)
            snug_bits_put(likeness.as_good, i, true);
    }
    return likeness;
}

/* As Slurm would take them, from nodes that are all alike. */
static struct snug_layout consecutive_nodes(const struct snug_query *query,
                                            const struct snug_survey *survey, uint32_t node)
{
    return snug_plan_consecutive(
        query, survey, snug_surveyed(survey, node).room * snug_plan_fewest(query, survey).count);
}

static uint32_t first_with_room(const struct snug_survey *survey)
{
    const struct snug_like_nodes *run = survey->runs;

    while (!run->room)
        run++;
    return run->first;
}

/* The planner's kind of node, and if one kind will do, consecutive ones of it. */
static struct snug_layout best_nodes(const struct snug_query *query,
                                     const struct snug_survey *survey)
{
    const struct snug_layout plan = snug_plan(query, survey);

    if (plan.count < 2 || query->cluster->tree)
        return plan;

    const snug_bits *const nodes = compare_with(query, survey, plan.shares->id).as_good;

    for (uint32_t i = 0; i < plan.count; i++) {
        if (!snug_bits_has(nodes, plan.shares[i].id))
            return plan;
    }

    const struct snug_survey of_kind = snug_survey(query, survey->what_if, nodes);

    return consecutive_nodes(query, &of_kind, plan.shares->id);
}

const struct snug_grant *snug_grant_whole_nodes(const struct snug_query *query,
                                                const struct snug_survey *survey)
{
    const struct snug_job_shape *const shape = &query->job.shape;

    if (!survey->suffices || !shape->demand.whole_node || query->job.may_share_cores ||
        !snug_may_pick_nodes(query, 1U << SNUG_CHOSE_WHOLE_NODES))
        return NULL;

    const uint32_t first = first_with_room(survey);
    const struct likeness likeness = compare_with(query, survey, first);

    /* Among sizes and weights Slurm chooses well enough, unless nodes are to be booted. */
    if (!likeness.are_all_like && !query->job.nodes_power_down)
        return NULL;

    const struct snug_layout layout = likeness.are_all_as_good && !query->cluster->tree
                                          ? consecutive_nodes(query, survey, first)
                                          : best_nodes(query, survey);
    const struct snug_offer offer = {.nodes = snug_offer_of(query, &layout).nodes};
    const struct snug_grant *const grant =
        snug_may_start_on(query, &layout) ? query->backend->confirm(query, survey->what_if, &offer)
                                          : NULL;
    /* The job is billed for all that its nodes have. */
    const bool may_cost_more =
        !likeness.are_all_like || (query->cluster->tree && !likeness.are_all_as_good);

    return may_cost_more ? snug_unless_slurm_does_better(grant, survey->nodes, &layout) : grant;
}
