/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Asks the backend whether the job starts now: first by snug's plan, then in any way. */
#include "common/sched/rules.h"

static bool passes(struct snug_sched *sched, struct snug_test test)
{
    test.at = sched->question.now;
    sched->decision.layout_reason = test.plan ? test.plan->reason : NULL;
    return sched->backend.test(sched, &test, NULL) != SNUG_NEVER;
}

static bool fits_by_plan(struct snug_sched *sched, const snug_bits *open)
{
    struct snug_layout plan;
    bool fits = sched->question.purpose == SNUG_TO_START
                    ? snug_plan_start(sched, open, &plan)
                    : snug_plan(sched, open, SNUG_SURVEY_IN_ORDER, &plan);

    hold_back_from_kept_cores(sched, &plan);
    fits = fits && passes(sched, (struct snug_test){.nodes = open, .plan = &plan});
    snug_layout_release(&plan);
    return fits;
}

static bool removes_a_victim(const struct snug_sched *sched)
{
    for (size_t i = 0; i < sched->assumed.count; i++) {
        if (sched->assumed.items[i].is_removed)
            return true;
    }
    return false;
}

bool fits_now(struct snug_sched *sched)
{
    const struct snug_question *const question = &sched->question;
    const uint32_t node_count = sched->cluster->node_count;
    snug_bits *const open = open_among(sched, question->offered);
    struct snug_test search = {.nodes = open};

    /* Such a job does not start in this decision, so its layout does not matter yet. */
    if (removes_a_victim(sched))
        return passes(sched, search);
    if (is_planned(sched) && fits_by_plan(sched, open))
        return true;
    if (question->purpose == SNUG_TO_START || sched->assumed.count) {
        /* cons_tres would name no victim on a node that a cap has taken from the offer. */
        search.lets_slurm_preempt =
            !sched->cluster->snug_preempts && !sched->assumed.count &&
            snug_bits_count(open, node_count) == snug_bits_count(question->offered, node_count);
        return passes(sched, search);
    }
    if (!follows_timeline(sched)) {
        /* The estimate will find a start now too, but victims must not be chosen before that. */
        return sched->cluster->snug_preempts && question->has_candidates && passes(sched, search);
    }
    /* The plan may have been wrong. cons_tres is slow to see that a node is full. */
    snug_bits_and(open, sched->cluster->nodes_not_full, node_count);
    return sched->free_cpus >= cpus_needed(sched) && passes(sched, search);
}

bool fits_without(struct snug_sched *sched, const struct snug_victims *victims)
{
    assume_no_victims(sched);
    for (size_t i = 0; i < victims->count; i++)
        assume_displaced(sched, victims->items[i]);
    if (fits_now(sched))
        return true;
    assume_no_victims(sched);
    return false;
}
