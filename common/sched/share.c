/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/sched/share.h"

#include "common/place/plan.h"
#include "common/place/shared_gpus.h"
#include "common/sched/grant.h"
#include "common/sched/prefer.h"
#include "common/sched/shortlist.h"

/* NULL unless each of the plan's nodes has one. */
static const uint32_t *choose_gpus(const struct snug_query *query, struct snug_what_if what_if,
                                   const struct snug_layout *plan, const snug_bits *nodes)
{
    uint32_t *const gpus = snug_arena_reserve(query->arena, plan->count, sizeof(*gpus));

    for (const struct snug_share *share = plan->shares; share < plan->shares + plan->count;
         share++) {
        const uint32_t place = snug_bits_count_range(nodes, 0, share->id);

        gpus[place] = snug_gpu_for_share(query, what_if, share);
        if (gpus[place] == SNUG_NO_GPU)
            return NULL;
    }
    return gpus;
}

const struct snug_grant *snug_grant_share(const struct snug_query *query,
                                          const struct snug_survey *survey)
{
    if (!survey->suffices || query->question.purpose != SNUG_TO_START ||
        !query->job.shape.demand.gres_per_node || query->job.may_share_cores ||
        !snug_may_pick_nodes(query, 1U << SNUG_CHOSE_SHARED_GPUS))
        return NULL;

    struct snug_what_if on_one_gpu = survey->what_if;

    on_one_gpu.preference.share = SNUG_SHARE_ON_ONE_GPU;

    const struct snug_survey with_room = snug_survey(query, on_one_gpu, survey->nodes);
    const struct snug_layout plan = snug_plan_start(query, &with_room).layout;
    struct snug_offer offer = {.nodes = snug_offer_of(query, &plan).nodes};

    offer.only_gpu = plan.count ? choose_gpus(query, survey->what_if, &plan, offer.nodes) : NULL;
    return snug_unless_slurm_does_better(
        offer.only_gpu ? query->backend->confirm(query, survey->what_if, &offer) : NULL,
        survey->nodes, &plan);
}
