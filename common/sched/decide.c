/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The order in which a decision tries things. */
#include "common/sched/decide.h"

#include "common/conf/keys.h"
#include "common/minmax.h"
#include "common/place/idle.h"
#include "common/place/plan.h"
#include "common/place/style.h"
#include "common/rules/cap.h"
#include "common/rules/max_spread.h"
#include "common/rules/owners.h"
#include "common/rules/patience.h"
#include "common/rules/suspended.h"
#include "common/rules/table.h"
#include "common/sched/displace.h"
#include "common/sched/estimate.h"
#include "common/sched/explain.h"
#include "common/sched/explain_preemption.h"
#include "common/sched/prefer.h"
#include "common/sched/refine.h"

static struct snug_surroundings surroundings_of(const struct snug_query *query)
{
    const struct snug_pending_job *const job = &query->job;

    return (struct snug_surroundings){
        .is_idle = job->has_idle_partition,
        .nodes_power_down = job->nodes_power_down,
        .has_nodes_to_itself =
            snug_cap_for(&job->settings, &query->cluster->conf->cluster, job->asked_cap) == 1 ||
            (job->has_memory_scheduled && job->shape.demand.all_memory),
    };
}

static const struct snug_query *open_query(const struct snug_query *asked)
{
    struct snug_query *const query = snug_open_query(asked, snug_rule_table);

    query->job.shape.request.style = snug_style_in(&asked->job.shape, surroundings_of(asked));
    /* A limit on nodes counts from a layout that keeps to the limit on tasks. */
    for (uint32_t i = 0; i < query->rule_count; i++) {
        if (query->rules[i].rule->max_nodes)
            return snug_with_tasks_per_node_limit(query);
    }
    return query;
}

static struct snug_decision undecided(const struct snug_query *query)
{
    return (struct snug_decision){.query = query,
                                  .what_if = snug_as_things_are(query),
                                  .start = SNUG_NEVER,
                                  .retry_at = SNUG_NEVER};
}

struct snug_decision snug_advise_preemption(const struct snug_query *asked)
{
    struct snug_query *const query = snug_open_query(asked, snug_rule_table);

    /* Slurm offers no nodes that it keeps for other jobs, or that it sees no way to clear. */
    query->question.offered = snug_eligible_nodes(query);
    query->question.purpose = SNUG_TO_TEST_NOW;

    struct snug_decision advice = undecided(query);
    const struct snug_what_if what_if = snug_without(
        query, snug_without(query, advice.what_if, &snug_patience_rule), &snug_max_spread_rule);

    if (snug_nodes_needed(query, what_if, snug_open_among(query, what_if, query->question.offered)))
        return advice;

    const struct snug_displacement found = snug_find_mildest_victims(query, what_if);

    advice.what_if = found.what_if;
    advice.victims = found.what_if.victims;
    if (found.verdict != SNUG_VICTIMS_CHOSEN)
        advice.advised_wait =
            snug_preemption_in_the_way(query, found.what_if, found.verdict, &advice.retry_at);
    return advice;
}

/* By the model alone: the backend is not asked. */
static void advise(const struct snug_query *query, struct snug_decision *decision)
{
    const struct snug_what_if what_if = snug_as_things_are(query);

    decision->advised_wait = snug_rule_in_the_way(query, what_if);
    if (decision->advised_wait.rule || !snug_is_planned(query))
        return;

    const struct snug_survey survey = snug_survey_open(query, what_if, query->question.offered);

    decision->advised_layout = snug_plan_start(query, &survey).layout;
}

static bool has_all_nodes_to_itself(const struct snug_query *query)
{
    const snug_bits *const eligible = snug_eligible_nodes(query);

    for (uint32_t node = 0; snug_bits_next(eligible, query->cluster->node_count, &node); node++) {
        if (query->cluster->nodes[node].allocs || !snug_bits_has(query->question.offered, node))
            return false;
    }
    return true;
}

/* Lifts the rules that limit room, if there is one and nothing else could make more. */
static bool lift_hopeless_limits(const struct snug_query *query, struct snug_what_if *what_if)
{
    const uint32_t before = what_if->rules_lifted;
    const struct snug_rule *rule;

    for (uint32_t i = 0; (rule = snug_next_rule(query, *what_if, &i));) {
        if (rule->limit_room && has_all_nodes_to_itself(query))
            *what_if = snug_without(query, *what_if, rule);
    }
    return what_if->rules_lifted != before;
}

/* On idle cores, and then on those of suspended jobs. */
static struct snug_start start_without_victims(struct snug_decision *decision)
{
    const struct snug_query *const query = decision->query;
    struct snug_start start = snug_try_start(query, decision->what_if);

    /* The model may have thought that the job can comply, where cons_tres never lets it. */
    if (!start.grant && lift_hopeless_limits(query, &decision->what_if))
        start = snug_try_start(query, decision->what_if);
    while (!start.grant && decision->what_if.protection < SNUG_PROTECT_FROM_LOWER &&
           snug_some_may_yield(query)) {
        decision->what_if.protection++;
        start = snug_try_start(query, decision->what_if);
    }
    decision->room = start.room;
    return start;
}

/* Nobody is preempted for the sake of a layout, nor does a preemptor wait for one. */
static struct snug_start start_with_victims(struct snug_decision *decision)
{
    const struct snug_query *const query = decision->query;
    const struct snug_what_if at_once = snug_without(query, decision->what_if, &snug_patience_rule);

    decision->waits_for_patience =
        snug_is_in_force(query, decision->what_if, &snug_patience_rule) &&
        snug_survey_open(query, at_once, query->question.offered).suffices;
    if (decision->waits_for_patience || !query->question.has_candidates)
        return (struct snug_start){0};

    const struct snug_displacement found = snug_displace(query, at_once);

    decision->verdict = found.verdict;
    decision->retry_at = found.retry_at;
    decision->what_if.spares_wide_jobs = found.what_if.spares_wide_jobs;
    return found.start;
}

static void retry_when_limits_end(struct snug_decision *decision)
{
    const struct snug_query *const query = decision->query;
    const struct snug_what_if running =
        decision->waits_for_patience || query->job.patience_since != SNUG_NEVER
            ? decision->what_if
            : snug_without(query, decision->what_if, &snug_patience_rule);
    const struct snug_rule *rule;

    for (uint32_t i = 0; (rule = snug_next_rule(query, running, &i));) {
        if (rule->max_nodes)
            snug_retry_by(&decision->retry_at, rule->max_nodes(query, running).ends);
    }
}

static bool needs_no_reservation(const struct snug_decision *decision)
{
    const struct snug_query *const query = decision->query;
    const struct snug_rule *rule;

    for (uint32_t i = 0;
         decision->start != SNUG_NEVER && (rule = snug_next_rule(query, decision->what_if, &i));) {
        if (rule->needs_no_reservation &&
            rule->needs_no_reservation(query, decision->start, decision->nodes))
            return true;
    }
    return false;
}

static struct snug_decision decide(const struct snug_query *query)
{
    struct snug_decision decision = undecided(query);
    struct snug_start start = {0};

    if (query->question.earliest <= query->question.now) {
        start = start_without_victims(&decision);
        start = start.grant ? start : start_with_victims(&decision);
    }
    if (start.grant && start.grant->what_if.victims.count &&
        query->question.purpose == SNUG_TO_START)
        decision.loans = snug_request_loans(start.grant);
    if (decision.loans.awaited)
        return decision;
    if (start.grant) {
        decision.grant = snug_refine(start.grant);
        decision.what_if = decision.grant->what_if;
        decision.start = query->question.now;
        decision.nodes = decision.grant->nodes;
        decision.layout_reason = start.layout_reason;
        decision.victims = decision.what_if.victims;
        return decision;
    }
    decision.what_if.protection = SNUG_PROTECT_FROM_LOWER;
    retry_when_limits_end(&decision);
    if (query->question.purpose != SNUG_TO_START) {
        const struct snug_estimate estimate = snug_estimate_start(
            query, decision.what_if, decision.waits_for_patience, &decision.retry_at);

        decision.start = estimate.start;
        decision.nodes = estimate.nodes;
        decision.needs_no_reservation = needs_no_reservation(&decision);
    }
    return decision;
}

struct snug_decision snug_decide(const struct snug_query *asked)
{
    if (!snug_is_advice(asked))
        return decide(open_query(asked));

    /* Such a job has no cap of its own, but it must respect those of enforced jobs. */
    struct snug_query not_enforced = *asked;

    not_enforced.job.settings.mode = SNUG_MODE_OFF;

    struct snug_decision decision = decide(open_query(&not_enforced));

    if (decision.grant && asked->question.purpose == SNUG_TO_START)
        advise(open_query(asked), &decision);
    return decision;
}

struct snug_wait snug_explain(struct snug_decision *decision)
{
    const struct snug_query *const query = decision->query;

    if (decision->loans.awaited)
        return snug_wait_for(snug_key_name(SNUG_KEY_LEND_GPUS), decision->loans.awaited->id,
                             "the state of job %u's GPU is being copied",
                             decision->loans.awaited->id);
    if (decision->waits_for_patience)
        return snug_patience_rule.explain(query, decision->what_if);

    const struct snug_wait wait =
        snug_is_preemptor(query)
            ? snug_preemption_in_the_way(query, decision->what_if, decision->verdict,
                                         &decision->retry_at)
            : snug_as_under_slurm;

    return wait.rule ? wait : snug_rule_in_the_way(query, decision->what_if);
}
