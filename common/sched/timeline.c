/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/sched/timeline.h"

struct events {
    struct timeline_event *items;
    size_t count;
};

static int earliest_first(const void *first, const void *second)
{
    const struct timeline_event *const a = first;
    const struct timeline_event *const b = second;

    return (a->at > b->at) - (a->at < b->at);
}

static void add_events_of_rules(const struct snug_query *query, struct snug_what_if what_if,
                                struct events *events)
{
    struct snug_changes changes = {0};
    const struct snug_rule *rule;

    for (uint32_t i = 0; (rule = snug_next_rule(query, what_if, &i));) {
        const struct snug_node_limit limit =
            rule->max_nodes ? rule->max_nodes(query, what_if) : (struct snug_node_limit){0};

        if (limit.nodes && limit.ends != SNUG_NEVER)
            SNUG_APPEND(*events,
                        (struct timeline_event){limit.ends, NODE_LIMIT_ENDS, {0}, limit.nodes});
        if (rule->list_changes)
            rule->list_changes(query, &changes);
    }
    for (size_t i = 0; i < changes.count; i++)
        SNUG_APPEND(*events,
                    (struct timeline_event){
                        changes.items[i].at, RULE_CHANGES, {.job = changes.items[i].job}, 0});
    free(changes.items);
}

struct timeline timeline_open(const struct snug_query *query, struct snug_what_if what_if,
                              struct snug_victims victims)
{
    struct snug_victims in_turn = {
        snug_arena_reserve(query->arena, victims.count, sizeof(*victims.items)), 0};
    struct events events = {0};

    add_events_of_rules(query, what_if, &events);
    for (size_t i = 0; i < victims.count; i++) {
        const struct snug_victim victim = victims.items[i];
        const time_t at = victim.guard.rule ? victim.guard.until : query->question.now;

        SNUG_APPEND(events, (struct timeline_event){at, VICTIM_GOES, victim, 0});
    }
    if (events.count)
        qsort(events.items, events.count, sizeof(*events.items), earliest_first);
    for (size_t i = 0; i < events.count; i++) {
        if (events.items[i].kind == VICTIM_GOES)
            in_turn.items[in_turn.count++] = events.items[i].victim;
    }

    const struct timeline timeline = {
        .query = query,
        .what_if = snug_with_victims(what_if, in_turn, query->cluster->node_count, query->arena),
        .events = snug_arena_copy(query->arena, events.items, events.count, sizeof(*events.items)),
        .event_count = events.count,
    };

    free(events.items);
    return timeline_from_now(&timeline);
}

struct timeline timeline_from_now(const struct timeline *timeline)
{
    struct timeline other = {.query = timeline->query,
                             .what_if = timeline->what_if,
                             .events = timeline->events,
                             .event_count = timeline->event_count};

    other.what_if.at = timeline->query->question.now;
    other.what_if.usage = &timeline->query->cluster->usage;
    other.what_if.victims.count = 0;
    return other;
}

/* The running jobs in the order of their ends, and then NULL. */
static const struct snug_job *job_to_end(const struct timeline *timeline, size_t place)
{
    const struct snug_jobs *const running = &timeline->query->cluster->jobs[SNUG_JOB_RUNNING];

    return place < running->count ? running->items[running->count - 1 - place] : NULL;
}

static time_t next_end(const struct timeline *timeline)
{
    const struct snug_job *const job = job_to_end(timeline, timeline->jobs_ended);
    const time_t now = timeline->query->question.now;

    /* A job that is past its limit has not ended yet. */
    return !job ? SNUG_NEVER : job->facts.end > now ? job->facts.end : now + 1;
}

static time_t next_event(const struct timeline *timeline)
{
    return timeline->events_past < timeline->event_count
               ? timeline->events[timeline->events_past].at
               : SNUG_NEVER;
}

time_t timeline_next(const struct timeline *timeline)
{
    return next_end(timeline) < next_event(timeline) ? next_end(timeline) : next_event(timeline);
}

static void end_job(struct timeline *timeline, const struct snug_job *job)
{
    const struct snug_query *const query = timeline->query;

    if (!timeline->usage)
        timeline->what_if.usage = timeline->usage =
            snug_usage_clone(query->arena, &query->cluster->usage, query->cluster->node_count);
    snug_usage_count(timeline->usage, job->allocs, job->alloc_count, -1);
}

void timeline_survey(struct timeline *timeline)
{
    const struct snug_query *const query = timeline->query;
    const uint32_t count = query->cluster->node_count;

    timeline->survey = snug_survey_open(query, timeline->what_if, query->question.offered);
    timeline->changed = snug_bits_in(query->arena, count);
    timeline->changed_nodes =
        snug_arena_reserve(query->arena, count, sizeof(*timeline->changed_nodes));
}

static struct snug_like_nodes surveyed(const struct timeline *timeline, uint32_t node)
{
    struct snug_like_nodes own = snug_bits_has(timeline->changed, node)
                                     ? timeline->changed_nodes[node]
                                     : snug_surveyed(&timeline->survey, node);

    own.first = node;
    own.end = node + 1;
    return own;
}

static void survey_nodes_of(struct timeline *timeline, const struct snug_job *job)
{
    const struct snug_query *const query = timeline->query;

    for (uint32_t i = 0; i < job->alloc_count; i++) {
        const uint32_t node = job->allocs[i].node;

        if (!snug_bits_has(query->question.offered, node) ||
            snug_is_closed(query, timeline->what_if, node))
            continue;

        const struct snug_like_nodes before = surveyed(timeline, node);

        timeline->changed_nodes[node] = snug_survey_node(query, timeline->what_if, node);
        snug_bits_put(timeline->changed, node, true);
        snug_tally_run(query, &timeline->survey.tally, &before, -1);
        snug_tally_run(query, &timeline->survey.tally, &timeline->changed_nodes[node], 1);
    }
}

static void survey_changes(struct timeline *timeline, size_t first_job, size_t first_event)
{
    for (size_t i = first_job; i < timeline->jobs_ended; i++)
        survey_nodes_of(timeline, job_to_end(timeline, i));
    for (size_t i = first_event; i < timeline->events_past; i++) {
        const struct snug_job *const first = timeline->events[i].victim.job;

        for (const struct snug_job *job = first; job; job = snug_next_component(first, job))
            survey_nodes_of(timeline, job);
        if (!first && timeline->events[i].kind == RULE_CHANGES)
            timeline_survey(timeline);
    }
}

void timeline_advance(struct timeline *timeline, time_t until)
{
    const size_t first_job = timeline->jobs_ended;
    const size_t first_event = timeline->events_past;

    timeline->what_if.at = until;
    while (next_end(timeline) <= until)
        end_job(timeline, job_to_end(timeline, timeline->jobs_ended++));
    while (next_event(timeline) <= until) {
        const struct timeline_event *const event = &timeline->events[timeline->events_past++];

        if (event->kind == VICTIM_GOES)
            timeline->what_if.victims.count++;
        else if (event->victim.job)
            end_job(timeline, event->victim.job);
    }
    if (timeline->changed)
        survey_changes(timeline, first_job, first_event);
}

bool timeline_has_room(const struct timeline *timeline)
{
    const struct snug_query *const query = timeline->query;
    const snug_bits *const required = query->job.required_nodes;
    bool has_room = snug_tally_is_enough(query, timeline->what_if, &timeline->survey.tally);

    for (uint32_t node = 0;
         has_room && required && snug_bits_next(required, query->cluster->node_count, &node);
         node++)
        has_room = surveyed(timeline, node).room > 0;
    return has_room;
}
