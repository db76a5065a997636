/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/sched/estimate.h"

#include "common/place/plan.h"
#include "common/place/supply.h"
#include "common/rules/owners.h"
#include "common/rules/patience.h"
#include "common/sched/candidates.h"
#include "common/sched/start.h"
#include "common/sched/timeline.h"

/* Each is a simulation in cons_tres. Fewer can only make an estimate later, never too early. */
enum { MOST_SEARCHES = 6 };

static const struct snug_estimate never = {.start = SNUG_NEVER};

static time_t later_of(time_t first, time_t second)
{
    return first > second ? first : second;
}

static time_t first_moment(const struct snug_query *query)
{
    return later_of(query->question.now, query->question.earliest);
}

static bool can_advance(const struct timeline *timeline)
{
    const time_t next = timeline_next(timeline);

    return next != SNUG_NEVER && next <= timeline->query->question.latest;
}

/* Advances to the first moment with room for the job, or as far as it may. */
static bool find_room(struct timeline *timeline)
{
    const struct snug_query *const query = timeline->query;

    timeline_advance(timeline, first_moment(query));
    /* Until the cluster has enough free cores at all, no node is worth a look. */
    while (!timeline->event_count && can_advance(timeline) &&
           !snug_cluster_may_have_cpus(query->cluster, timeline->what_if.usage,
                                       snug_cpus_needed(query), 0))
        timeline_advance(timeline, timeline_next(timeline));
    timeline_survey(timeline);
    while (!timeline_has_room(timeline) && can_advance(timeline))
        timeline_advance(timeline, timeline_next(timeline));
    return timeline_has_room(timeline);
}

static bool needs_event(const struct timeline_event *event, const struct snug_grant *grant)
{
    const struct snug_job *const job = event->victim.job;

    if (!job)
        return grant->node_count > event->nodes;
    return (event->kind == VICTIM_GOES || snug_awaits_resume(job)) &&
           snug_job_is_on(job, grant->nodes);
}

/* When the rules first allow the nodes that the backend has chosen at the timeline's moment. */
static time_t allowed_from(const struct timeline *timeline, const struct snug_grant *grant)
{
    const struct snug_query *const query = timeline->query;
    struct timeline again = timeline_from_now(timeline);
    time_t from = query->question.now;

    for (size_t i = 0; i < timeline->events_past; i++) {
        if (needs_event(&timeline->events[i], grant))
            from = timeline->events[i].at;
    }
    if (!snug_rules_close_nodes(query))
        return from;
    timeline_advance(&again, from);
    for (uint32_t node = 0; snug_bits_next(grant->nodes, query->cluster->node_count, &node);
         node++) {
        while (snug_is_closed(query, again.what_if, node) && timeline_next(&again) != SNUG_NEVER)
            timeline_advance(&again, timeline_next(&again));
    }
    return again.what_if.at;
}

static struct snug_estimate ask(const struct timeline *timeline, struct snug_offer offer)
{
    const struct snug_query *const query = timeline->query;
    const struct snug_what_if what_if = timeline->what_if;

    offer.is_for_later = true;
    offer.lets_slurm_preempt = !query->cluster->snug_preempts;

    const struct snug_grant *const grant = query->backend->confirm(query, what_if, &offer);

    if (!grant)
        return never;

    /* A plan, and the cores that a rule keeps, were worked out for that moment. */
    const time_t start = later_of(grant->start, offer.plan || snug_rules_limit_room(query, what_if)
                                                    ? what_if.at
                                                    : query->question.now);
    const struct snug_estimate estimate = {
        offer.plan ? start : later_of(start, allowed_from(timeline, grant)), grant->nodes};

    /* It is known not to start now, so its victims keep something that it needs. */
    return query->cluster->snug_preempts && what_if.victims.count &&
                   estimate.start <= query->question.now
               ? never
               : estimate;
}

static struct snug_offer open_nodes(const struct timeline *timeline)
{
    return (struct snug_offer){.nodes = snug_open_among(timeline->query, timeline->what_if,
                                                        timeline->query->question.offered)};
}

static struct snug_estimate by_plan(const struct timeline *timeline)
{
    const struct snug_query *const query = timeline->query;
    const struct snug_survey survey =
        snug_survey_open(query, timeline->what_if, query->question.offered);
    const struct snug_layout plan = snug_plan(query, &survey);
    struct snug_offer offer = snug_offer_of(query, &plan);

    /* Otherwise cons_tres may use up the job's CPUs before the last node, and then refuse. */
    offer.deals_evenly = !query->skip_layout_reason;
    if (query->skip_layout_reason)
        offer.node_count = 0;
    return plan.count ? ask(timeline, offer) : never;
}

/* At the last thing that happens before `start`. */
static struct timeline just_before(const struct timeline *timeline, time_t start)
{
    struct timeline other = timeline_from_now(timeline);

    timeline_advance(&other, first_moment(other.query));
    while (can_advance(&other) && timeline_next(&other) < start)
        timeline_advance(&other, timeline_next(&other));
    return other;
}

/* More open nodes can make cons_tres's answer earlier, so it is asked until that stops helping. */
static struct snug_estimate by_search(struct timeline timeline, struct snug_estimate best)
{
    const struct snug_query *const query = timeline.query;
    size_t at_first = 0;

    for (int searches = 0; searches < MOST_SEARCHES; searches++) {
        const struct snug_offer offer = open_nodes(&timeline);
        const size_t open_nodes_and_changes =
            snug_bits_count(offer.nodes, query->cluster->node_count) + timeline.events_past;

        if (searches == 0)
            at_first = open_nodes_and_changes;
        else if (open_nodes_and_changes <= at_first)
            break;

        const struct snug_estimate estimate = ask(&timeline, offer);

        if (estimate.start < best.start)
            best = estimate;
        else if (searches > 0)
            break;
        if (!snug_rules_close_nodes(query) && !timeline.event_count)
            break;
        timeline = just_before(&timeline, best.start);
    }
    return best;
}

/* Then cons_tres would refuse too, whatever the model may have wrong about the job's other needs.
 */
static bool lacks_cpus(const struct timeline *timeline)
{
    const struct snug_tally *const tally = &timeline->survey.tally;

    return tally->free_cpus < snug_cpus_needed(timeline->query) ||
           tally->nodes_with_cpus < timeline->query->job.shape.request.min_nodes;
}

static struct snug_estimate estimate_without(const struct snug_query *query,
                                             struct snug_what_if what_if,
                                             struct snug_victims victims)
{
    struct timeline timeline = timeline_open(query, what_if, victims);

    if (query->question.purpose == SNUG_TO_TEST_NOW) {
        timeline_advance(&timeline, query->question.now);
        return ask(&timeline, open_nodes(&timeline));
    }
    if (!find_room(&timeline))
        return snug_follows_timeline(query) && lacks_cpus(&timeline) ? never
                                                                     : by_search(timeline, never);

    const bool plans = snug_follows_timeline(query) && timeline.what_if.at > query->question.now;
    const struct snug_estimate planned = plans ? by_plan(&timeline) : never;

    return planned.start == timeline.what_if.at ? planned : by_search(timeline, planned);
}

/*
 * Patience counts from when the job could first start on any number of nodes. Unless the fewest are
 * free before it would end, that first moment is the one to reserve: under a reservation for the
 * end, backfill would give the room away each time, and Patience would never begin.
 */
static struct snug_what_if with_patience_to_come(const struct snug_query *query,
                                                 struct snug_what_if what_if,
                                                 struct snug_victims victims)
{
    const struct snug_what_if at_once = snug_without(query, what_if, &snug_patience_rule);
    struct timeline on_any = timeline_open(query, at_once, victims);

    /* A preemptor does not wait for a layout. */
    if (!find_room(&on_any) || on_any.what_if.victims.count)
        return at_once;
    what_if.could_start_at = on_any.what_if.at;

    struct timeline on_fewest = timeline_open(query, what_if, victims);

    return find_room(&on_fewest) &&
                   on_fewest.what_if.at < snug_patience_rule.max_nodes(query, what_if).ends
               ? what_if
               : at_once;
}

struct snug_estimate snug_estimate_start(const struct snug_query *query,
                                         struct snug_what_if what_if, bool waits_for_patience,
                                         time_t *retry_at)
{
    const bool looks_ahead = query->question.purpose == SNUG_TO_ESTIMATE;
    const bool snug_preempts = query->cluster->snug_preempts;
    struct snug_victims victims = {0};

    if (!looks_ahead && snug_follows_timeline(query))
        return never;
    /* That snug's victims do not let it start now is known, so they count only for later. */
    if (!snug_preempts && snug_rules_close_nodes(query))
        victims = snug_list_candidates(query, false, retry_at);
    else if (snug_preempts && looks_ahead &&
             (snug_is_preemptor(query) || query->question.has_candidates))
        victims = snug_future_victims(query, what_if, retry_at);
    if (looks_ahead && snug_is_in_force(query, what_if, &snug_patience_rule) &&
        !waits_for_patience && query->job.patience_since == SNUG_NEVER)
        what_if = with_patience_to_come(query, what_if, victims);

    const struct snug_estimate estimate = estimate_without(query, what_if, victims);

    return victims.count && snug_preempts && estimate.start == SNUG_NEVER
               ? estimate_without(query, what_if, (struct snug_victims){0})
               : estimate;
}
