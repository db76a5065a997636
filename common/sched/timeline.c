/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/sched/timeline.h"

/* Its time limit is paused until the jobs that have its cores, or its place, have ended. */
static time_t expected_end(const struct snug_sched *sched, const struct snug_job *suspended)
{
    const time_t time_left = suspended->facts.end - suspended->facts.since;
    time_t resumes = sched->question.now;

    for (uint32_t i = 0; snug_awaits_resume(suspended) && i < suspended->alloc_count; i++) {
        const struct snug_alloc *const own = &suspended->allocs[i];
        const struct snug_cluster_node *const node = &sched->cluster->nodes[own->node];

        for (const struct snug_alloc *alloc = node->allocs; alloc; alloc = alloc->next) {
            const struct snug_job *const job = alloc->job;

            if (job->state == SNUG_JOB_RUNNING && job->facts.end > resumes &&
                (job->id == suspended->preemptor ||
                 snug_bits_overlap(alloc->core_map, own->core_map, node->facts.core_count)))
                resumes = job->facts.end;
        }
    }
    return resumes + (time_left > 1 ? time_left : 1);
}

static int earliest_first(const void *first, const void *second)
{
    const struct change *const a = first;
    const struct change *const b = second;

    return (a->at > b->at) - (a->at < b->at);
}

static void add_end_of(struct timeline *timeline, struct snug_node_limit limit)
{
    if (limit.nodes && limit.ends != SNUG_NEVER)
        SNUG_APPEND(timeline->changes,
                    (struct change){limit.ends, SPREAD_LIMIT_ENDS, {0}, limit.nodes});
}

struct timeline timeline_open(struct snug_sched *sched, const struct snug_victims *victims)
{
    const struct snug_jobs *const suspended = &sched->cluster->jobs[SNUG_JOB_SUSPENDED];
    struct timeline timeline = {.sched = sched};

    for (size_t i = 0; i < suspended->count; i++) {
        struct snug_job *const job = suspended->items[i];

        SNUG_APPEND(timeline.changes,
                    (struct change){expected_end(sched, job), SUSPENDED_JOB_ENDS, {.job = job}, 0});
    }
    for (size_t i = 0; i < victims->count; i++) {
        const struct snug_victim victim = victims->items[i];
        const time_t at = victim.guard.rule ? victim.guard.until : sched->question.now;

        SNUG_APPEND(timeline.changes, (struct change){at, VICTIM_GOES, victim, 0});
    }
    add_end_of(&timeline, sched->spread.max_spread);
    add_end_of(&timeline, sched->spread.patience);
    if (timeline.changes.count)
        qsort(timeline.changes.items, timeline.changes.count, sizeof(struct change),
              earliest_first);
    return timeline;
}

void timeline_close(struct timeline *timeline)
{
    timeline_rewind(timeline);
    free(timeline->changes.items);
}

static struct snug_job *next_to_end(const struct timeline *timeline)
{
    const struct snug_jobs *const running = &timeline->sched->cluster->jobs[SNUG_JOB_RUNNING];

    return timeline->jobs_ended < running->count
               ? running->items[running->count - 1 - timeline->jobs_ended]
               : NULL;
}

static time_t next_end(const struct timeline *timeline)
{
    const struct snug_job *const job = next_to_end(timeline);
    const time_t now = timeline->sched->question.now;

    /* A job that is past its limit has not ended yet. */
    return !job ? SNUG_NEVER : job->facts.end > now ? job->facts.end : now + 1;
}

static time_t next_change(const struct timeline *timeline)
{
    return timeline->changes_made < timeline->changes.count
               ? timeline->changes.items[timeline->changes_made].at
               : SNUG_NEVER;
}

time_t timeline_next(const struct timeline *timeline)
{
    return next_end(timeline) < next_change(timeline) ? next_end(timeline) : next_change(timeline);
}

static void survey_nodes_of(struct snug_sched *sched, const struct snug_job *job)
{
    for (uint32_t i = 0; i < job->alloc_count; i++) {
        const uint32_t node = job->allocs[i].node;

        if (snug_bits_has(sched->question.offered, node) && !is_at_cap(sched, node))
            survey_again(sched, node);
    }
}

static void make_change(struct snug_sched *sched, const struct change *change, bool surveys)
{
    struct snug_job *const first = change->victim.job;

    if (change->kind == SUSPENDED_JOB_ENDS)
        snug_cluster_assume_ended(sched->cluster, first, true);
    else if (change->kind == VICTIM_GOES)
        assume_displaced(sched, change->victim);
    else
        impose_spread_limits(sched, change->at);
    for (const struct snug_job *job = first; surveys && job; job = snug_next_component(first, job))
        survey_nodes_of(sched, job);
}

void timeline_advance(struct timeline *timeline, time_t until, bool surveys)
{
    struct snug_sched *const sched = timeline->sched;

    while (next_to_end(timeline) && next_end(timeline) <= until) {
        struct snug_job *const job = next_to_end(timeline);

        timeline->jobs_ended++;
        snug_cluster_assume_ended(sched->cluster, job, true);
        if (surveys)
            survey_nodes_of(sched, job);
    }
    while (timeline->changes_made < timeline->changes.count && next_change(timeline) <= until)
        make_change(sched, &timeline->changes.items[timeline->changes_made++], surveys);
}

void timeline_rewind(struct timeline *timeline)
{
    struct snug_sched *const sched = timeline->sched;

    while (timeline->jobs_ended) {
        timeline->jobs_ended--;
        snug_cluster_assume_ended(sched->cluster, next_to_end(timeline), false);
    }
    while (timeline->changes_made) {
        const struct change *const change = &timeline->changes.items[--timeline->changes_made];

        if (change->kind == SUSPENDED_JOB_ENDS)
            snug_cluster_assume_ended(sched->cluster, change->victim.job, false);
    }
    assume_no_victims(sched);
    impose_spread_limits(sched, sched->question.now);
}
