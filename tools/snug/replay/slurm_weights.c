/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/replay/slurm_weights.h"

#include "plugins/compat/conf_rules.h"
#include "tools/snug/replay/backend.h"

/* A boot begins only after the scheduler's pass. */
static bool seems_asleep(const struct model *model, uint32_t node)
{
    const struct node_power *const power = &model->power.nodes[node];

    return power->phase == NODE_BOOTING ? power->since == model->now : power->phase != NODE_UP;
}

/* By `line_id`: whether the job's partition has a node of it that is awake. */
static const bool *find_lines_awake(const struct snug_query *query, const struct model *model)
{
    const struct slurm_conf *const site = model->scenario->cluster;
    const snug_bits *const eligible = snug_eligible_nodes(query);
    bool *const is_awake = snug_arena_allocate(query->arena, site->node_count, sizeof(bool));

    for (uint32_t node = 0; snug_bits_next(eligible, query->cluster->node_count, &node); node++)
        is_awake[site->nodes[node].line_id] |= !seems_asleep(model, node);
    return is_awake;
}

static uint64_t weight_of(const struct model *model, const bool *lines_awake, uint32_t node)
{
    enum { UP, BOOTING, ASLEEP, ASLEEP_BESIDE_AWAKE };
    const struct site_node *const site = &model->scenario->cluster->nodes[node];

    if (!seems_asleep(model, node)) {
        const bool is_put_off =
            prefers_up_to_booting() && model->power.nodes[node].phase == NODE_BOOTING;

        return (uint64_t)(is_put_off ? BOOTING : UP) << 32 | site->weight;
    }
    if (!lines_awake)
        return (uint64_t)ASLEEP << 32 | site->weight;
    return (uint64_t)(lines_awake[site->line_id] ? ASLEEP_BESIDE_AWAKE : ASLEEP) << 32;
}

static struct weighed_survey weigh_by_power(const struct snug_query *query,
                                            const struct model *model,
                                            const struct snug_survey *survey)
{
    const bool *const lines_awake = weighs_sleeping_nodes() ? NULL : find_lines_awake(query, model);
    struct snug_like_nodes *const runs =
        snug_arena_reserve(query->arena, survey->tally.nodes, sizeof(*runs));
    uint64_t *const weights =
        snug_arena_reserve(query->arena, survey->tally.nodes, sizeof(*weights));
    struct weighed_survey weighed = {.survey = *survey, .weights = weights};
    uint32_t count = 0;

    for (const struct snug_like_nodes *run = survey->runs; run < survey->runs + survey->run_count;
         run++) {
        for (uint32_t node = run->first; run->room && node < run->end; node++) {
            const uint64_t weight = weight_of(model, lines_awake, node);

            if (node == run->first || weight != weights[count - 1]) {
                runs[count] = *run;
                runs[count].first = node;
                weights[count++] = weight;
            }
            runs[count - 1].end = node + 1;
        }
    }
    weighed.survey.runs = runs;
    weighed.survey.run_count = count;
    return weighed;
}

struct weighed_survey weigh_as_slurm(const struct snug_query *query,
                                     const struct snug_survey *survey)
{
    const struct model *const model = ((const struct backend *)query->context)->model;

    if (model->power.nodes)
        return weigh_by_power(query, model, survey);

    uint64_t *const weights = snug_arena_reserve(query->arena, survey->run_count, sizeof(*weights));

    for (uint32_t i = 0; i < survey->run_count; i++)
        weights[i] = query->cluster->nodes[survey->runs[i].first].facts.weight;
    return (struct weighed_survey){.survey = *survey, .weights = weights};
}
