/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A plan that strands a GPU, or keeps a task from its GPU or from one socket, is made again with
 * only the room that does not. The new one is taken if it costs nothing that ranks higher.
 */
#include "common/sched/rules.h"

#include "common/minmax.h"

enum { NODES, WEIGHT, SWITCHES, TASKS_ON_AVOIDED_NODES, COSTS };

uint32_t preferred_room(const struct snug_sched *sched, uint32_t node, struct snug_supply supply,
                        uint32_t tasks)
{
    const struct snug_preference preference = sched->preference;

    if (preference.strands_no_gpu && supply.gpus && !supply.cores_per_gpu) {
        supply.cores_per_gpu = 1;
        tasks = snug_min(tasks, snug_room(&sched->job.shape.demand, &supply));
    }
    return preference.is_local && tasks ? local_room(sched, node, &supply, preference.level, tasks)
                                        : tasks;
}

static bool meets_preference(const struct snug_sched *sched, const struct snug_layout *plan)
{
    for (const struct snug_share *share = plan->shares; share < plan->shares + plan->count;
         share++) {
        if (preferred_room(sched, share->id, snug_free_supply(sched, share->id), share->tasks) <
            share->tasks)
            return false;
    }
    return true;
}

static void count_costs(const struct snug_sched *sched, const struct snug_layout *plan,
                        uint64_t costs[COSTS])
{
    const struct snug_tree *const tree = sched->cluster->tree;
    snug_bits *const switches = snug_bits_create(tree ? tree->count : 1);

    for (const struct snug_share *share = plan->shares; share < plan->shares + plan->count;
         share++) {
        const struct snug_cluster_node *const node = &sched->cluster->nodes[share->id];

        costs[WEIGHT] +=
            sched->backend.weight ? sched->backend.weight(sched, share->id) : node->facts.weight;
        costs[TASKS_ON_AVOIDED_NODES] += snug_avoids(sched, share->id) ? share->tasks : 0;
        for (uint32_t id = node->leaf; tree && id < tree->count; id = tree->parents[id])
            snug_bits_put(switches, id, true);
    }
    costs[NODES] = plan->count;
    costs[SWITCHES] = tree ? snug_bits_count(switches, tree->count) : 0;
    free(switches);
}

static bool costs_more(const struct snug_sched *sched, const struct snug_layout *plan,
                       const struct snug_layout *other)
{
    uint64_t own[COSTS] = {0};
    uint64_t others[COSTS] = {0};
    bool is_dearer = false;

    count_costs(sched, plan, own);
    count_costs(sched, other, others);
    for (int cost = 0; cost < COSTS; cost++)
        is_dearer |= own[cost] > others[cost];
    return is_dearer;
}

/* Returns whether `plan` now meets the preference. */
static bool plan_again(struct snug_sched *sched, const snug_bits *nodes, struct snug_layout *plan,
                       bool *has_surveyed)
{
    struct snug_layout other;

    if (meets_preference(sched, plan))
        return true;
    *has_surveyed = true;
    if (!snug_plan(sched, nodes, SNUG_SURVEY_IN_ORDER, &other) || costs_more(sched, &other, plan)) {
        snug_layout_release(&other);
        return false;
    }
    /* The nodes have more room than the planner was told. */
    for (uint32_t i = 0; other.count > 1 && i < other.count; i++)
        other.shares[i].is_held_back = true;
    other.fewest = plan->fewest;
    other.reason = plan->reason;
    snug_layout_release(plan);
    *plan = other;
    return true;
}

static bool plan_for_locality(struct snug_sched *sched, const snug_bits *nodes,
                              struct snug_layout *plan, bool *has_surveyed)
{
    struct snug_preference *const preference = &sched->preference;

    preference->is_local = true;
    preference->level = sched->cluster->knows_inner_domains ? 0 : SNUG_SOCKET_LEVEL;
    while (preference->level < SNUG_LEVELS && !plan_again(sched, nodes, plan, has_surveyed))
        preference->level++;
    return preference->level < SNUG_LEVELS;
}

bool snug_plan_start(struct snug_sched *sched, const snug_bits *nodes, struct snug_layout *plan)
{
    const struct snug_demand *const demand = &sched->job.shape.demand;
    struct snug_preference *const preference = &sched->preference;
    const bool locality_matters =
        snug_chooses_cores(sched) && (demand->cpus_per_task > 1 || demand->gres_is_gpu);
    bool has_surveyed = false;

    if (!snug_plan(sched, nodes, SNUG_SURVEY_IN_ORDER, plan))
        return false;
    preference->strands_no_gpu = sched->cluster->has_gpus;
    if (preference->strands_no_gpu)
        preference->strands_no_gpu = plan_again(sched, nodes, plan, &has_surveyed);
    /* A task is slowed for all of its run, while a GPU may be stranded only for a moment. */
    if (locality_matters && !plan_for_locality(sched, nodes, plan, &has_surveyed) &&
        preference->strands_no_gpu) {
        preference->strands_no_gpu = false;
        plan_for_locality(sched, nodes, plan, &has_surveyed);
    }
    *preference = (struct snug_preference){0};
    /* The rest of the decision reads the survey. */
    if (has_surveyed)
        snug_survey(sched, nodes, SNUG_SURVEY_IN_ORDER);
    return true;
}
