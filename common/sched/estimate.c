/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * When and where a job will start, for backfill, `squeue --start` and `sbatch --test-only`. The
 * timeline gives the first moment with room, and the backend confirms the plan for that moment.
 * If it does not, or if Slurm lays the job out, it searches the nodes that are open by then.
 */
#include "common/sched/timeline.h"

/* Each is a simulation in cons_tres. Fewer can only make an estimate later, never too early. */
enum { MOST_SEARCHES = 6 };

static time_t later_of(time_t first, time_t second)
{
    return first > second ? first : second;
}

static bool can_advance(const struct timeline *timeline)
{
    const time_t next = timeline_next(timeline);

    return next != SNUG_NEVER && next <= timeline->sched->question.latest;
}

/* Advances `*at` to the first moment with room for the job, or as far as it may. */
static bool find_room(struct timeline *timeline, time_t *at)
{
    struct snug_sched *const sched = timeline->sched;

    timeline_advance(timeline, *at, false);
    /* Until the cluster has enough free cores at all, no node is worth a look. */
    while (!timeline->changes.count && can_advance(timeline) &&
           !snug_cluster_may_have_cpus(sched->cluster, cpus_needed(sched), 0))
        timeline_advance(timeline, *at = timeline_next(timeline), false);
    snug_survey(sched, open_among(sched, sched->question.offered), SNUG_SURVEY_FREE);
    while (!survey_suffices(sched) && can_advance(timeline))
        timeline_advance(timeline, *at = timeline_next(timeline), true);
    return survey_suffices(sched);
}

/* When snug's rules first allow the nodes that were chosen under what is assumed. Rewinds. */
static time_t allowed_from(struct timeline *timeline, const snug_bits *chosen)
{
    const struct snug_sched *const sched = timeline->sched;
    const uint32_t count = sched->cluster->node_count;
    time_t from = sched->question.now;

    for (size_t i = 0; i < timeline->changes_made; i++) {
        const struct change *const change = &timeline->changes.items[i];
        const struct snug_job *const job = change->victim.job;

        if (change->kind == SPREAD_LIMIT_ENDS
                ? snug_bits_count(chosen, count) > change->nodes
                : (change->kind == VICTIM_GOES || snug_awaits_resume(job)) &&
                      snug_job_is_on(job, chosen))
            from = change->at;
    }
    timeline_rewind(timeline);
    if (sched->cluster->has_caps)
        timeline_advance(timeline, from, false);
    for (uint32_t node = 0; sched->cluster->has_caps && snug_bits_next(chosen, count, &node);
         node++) {
        while (is_at_cap(sched, node) && timeline_next(timeline) != SNUG_NEVER)
            timeline_advance(timeline, from = timeline_next(timeline), false);
    }
    return from;
}

/* Asks the backend, and keeps its answer if that is the earliest so far. Returns whether it is. */
static bool ask(struct timeline *timeline, struct snug_test test)
{
    struct snug_sched *const sched = timeline->sched;
    const bool counts_on_victims = sched->cluster->snug_preempts && sched->assumed.count;
    snug_bits *const chosen = snug_bits_create(sched->cluster->node_count);

    test.is_for_later = true;
    test.lets_slurm_preempt = !sched->cluster->snug_preempts;

    time_t start = sched->backend.test(sched, &test, chosen);

    /* The cores that CoresPerGPU keeps were counted for that time. */
    if (start != SNUG_NEVER && sched->keeps_cores_for_gpus)
        start = later_of(start, test.at);
    if (start != SNUG_NEVER)
        start = later_of(start, test.plan ? test.at : allowed_from(timeline, chosen));

    /* It is known not to start now, so its victims keep something that it needs. */
    const bool is_better =
        start < sched->decision.start && !(counts_on_victims && start <= sched->question.now);

    if (is_better) {
        sched->decision.start = start;
        snug_bits_copy(sched->decision.nodes, chosen, sched->cluster->node_count);
    }
    free(chosen);
    return is_better;
}

static bool plan_is_confirmed(struct timeline *timeline, time_t at)
{
    struct snug_sched *const sched = timeline->sched;
    const snug_bits *const open = open_among(sched, sched->question.offered);
    struct snug_layout plan;

    if (snug_plan(sched, open, SNUG_SURVEY_IN_ORDER, &plan))
        ask(timeline, (struct snug_test){.nodes = open, .plan = &plan, .at = at});
    snug_layout_release(&plan);
    return sched->decision.start == at;
}

/* More open nodes can make cons_tres's answer earlier, so it is asked until that stops helping. */
static void search_open_nodes(struct timeline *timeline, time_t at)
{
    struct snug_sched *const sched = timeline->sched;
    const bool has_rules = sched->cluster->has_caps || timeline->changes.count;
    size_t least_freedom = 0;

    for (int searches = 0; searches < MOST_SEARCHES; searches++) {
        const snug_bits *const open = open_among(sched, sched->question.offered);
        const size_t freedom =
            snug_bits_count(open, sched->cluster->node_count) + timeline->changes_made;

        if (searches == 0)
            least_freedom = freedom;
        else if (freedom <= least_freedom)
            return;
        if ((!ask(timeline, (struct snug_test){.nodes = open, .at = at}) && searches > 0) ||
            !has_rules)
            return;
        at = sched->decision.start <= sched->question.latest ? sched->decision.start - 1
                                                             : sched->question.latest;
        timeline_rewind(timeline);
        timeline_advance(timeline, at, false);
    }
}

static void estimate_without(struct snug_sched *sched, const struct snug_victims *victims)
{
    const struct snug_question *const question = &sched->question;
    struct timeline timeline = timeline_open(sched, victims);
    time_t at = later_of(question->now, question->earliest);

    if (question->purpose == SNUG_TO_TEST_NOW) {
        timeline_advance(&timeline, question->now, false);
        ask(&timeline,
            (struct snug_test){.nodes = open_among(sched, question->offered), .at = question->now});
    } else if (!find_room(&timeline, &at)) {
        if (!follows_timeline(sched) || sched->free_cpus >= cpus_needed(sched))
            search_open_nodes(&timeline, at);
    } else if (!follows_timeline(sched) || question->leaves_future_to_slurm ||
               at == question->now || !plan_is_confirmed(&timeline, at)) {
        search_open_nodes(&timeline, at);
    }
    timeline_close(&timeline);
}

/* The first moment with room for the job, or SNUG_NEVER. */
static time_t first_room(struct snug_sched *sched, const struct snug_victims *victims,
                         bool *displaces)
{
    struct timeline timeline = timeline_open(sched, victims);
    time_t at = later_of(sched->question.now, sched->question.earliest);
    const bool has_room = find_room(&timeline, &at);

    *displaces = sched->assumed.count > 0;
    timeline_close(&timeline);
    return has_room ? at : SNUG_NEVER;
}

/*
 * Patience counts from when the job could first start on any number of nodes. Unless the fewest are
 * free before it would end, that first moment is the one to reserve: under a reservation for the
 * end, backfill would give the room away each time, and Patience would never begin.
 */
static void postpone_patience(struct snug_sched *sched, const struct snug_victims *victims)
{
    struct snug_node_limit patience = replace_patience(sched, (struct snug_node_limit){0});
    bool displaces;
    const time_t begins = first_room(sched, victims, &displaces);

    /* A preemptor does not wait for a layout. */
    if (begins == SNUG_NEVER || displaces)
        return;
    patience.ends += begins - sched->question.now;
    replace_patience(sched, patience);
    if (first_room(sched, victims, &displaces) >= patience.ends)
        replace_patience(sched, (struct snug_node_limit){0});
}

void estimate_start(struct snug_sched *sched)
{
    const bool looks_ahead = sched->question.purpose == SNUG_TO_ESTIMATE;
    struct snug_victims victims = {0};

    if (!looks_ahead && follows_timeline(sched))
        return;
    /* That snug's victims do not let it start now is known, so they count only for later. */
    if (!sched->cluster->snug_preempts && sched->cluster->has_caps)
        victims = list_candidates(sched, false);
    else if (sched->cluster->snug_preempts && looks_ahead &&
             (sched->may_preempt_on || sched->question.has_candidates))
        victims = future_victims(sched);
    if (looks_ahead && sched->spread.patience.nodes && !patience_has_begun(sched))
        postpone_patience(sched, &victims);
    /* Backfill keeps other jobs off the chosen nodes, which costs least on those that are full. */
    sched->free_sooner = snug_bits_create(sched->cluster->node_count);
    snug_bits_copy(sched->free_sooner, sched->cluster->nodes_not_full, sched->cluster->node_count);
    estimate_without(sched, &victims);
    if (victims.count && sched->cluster->snug_preempts && sched->decision.start == SNUG_NEVER)
        estimate_without(sched, &(struct snug_victims){0});
    free(sched->free_sooner);
    sched->free_sooner = NULL;
    free(victims.items);
}
