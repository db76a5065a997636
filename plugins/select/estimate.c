/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * cons_tres knows when cores come free, but not when a capped node opens. So it is asked about the
 * nodes that will be open at a given time, and the job starts at the later of the two. More nodes
 * make its answer earlier and that time later, so the best lies where the two cross.
 */
#include "plugins/select/estimate.h"

#include <stdlib.h>

#include "common/minmax.h"
#include "plugins/compat/window.h"
#include "plugins/controller/preemption.h"
#include "plugins/select/books.h"
#include "plugins/select/capping.h"
#include "plugins/select/preempt/outlook.h"
#include "plugins/select/preempt/protect.h"

/* Each is a simulation in cons_tres. Fewer tries can only make an estimate later, never too early.
 */
enum { MOST_TRIES = 6 };

struct opening {
    time_t at;
    int node;
};

struct forecast {
    struct attempt *attempt;
    list_t *candidates;
    bitstr_t *open;
    struct opening *openings; /* of the closed nodes, the earliest first */
    uint32_t count;
    bool waits_for_suspended;
    struct prospects victims;
    uint32_t victims_counted; /* how many of them are among the candidates */
    bitstr_t *best_nodes;     /* NULL until there is an answer */
    time_t best_start;
};

/* Of a job that will get no reservation, backfill asks only whether it starts now. */
static bool looks_ahead(const struct attempt *attempt)
{
    return !(attempt->job->bit_flags & TEST_NOW_ONLY);
}

static int earliest_first(const void *first, const void *second)
{
    const struct opening *const a = first;
    const struct opening *const b = second;

    return a->at != b->at ? (a->at > b->at) - (a->at < b->at) : a->node - b->node;
}

static void list_openings(struct forecast *forecast, const struct job_set *absent)
{
    const struct attempt *const attempt = forecast->attempt;
    const int closed = bit_set_count(attempt->offered) - bit_set_count(forecast->open);
    const time_t too_late = window_asked_about(&attempt->call).end;
    const node_record_t *node;

    if (closed == 0 || !looks_ahead(attempt))
        return;
    forecast->openings = xcalloc(closed, sizeof(*forecast->openings));
    for (int i = 0; (node = next_node_in(attempt->offered, &i)); i++) {
        if (bit_test(forecast->open, i))
            continue;

        const time_t at = node_opens_at(attempt, node, absent);

        if (!too_late || at <= too_late)
            forecast->openings[forecast->count++] = (struct opening){at, i};
    }
    qsort(forecast->openings, forecast->count, sizeof(*forecast->openings), earliest_first);
}

static uint32_t idle_room(const struct attempt *attempt, int node)
{
    const struct snug_supply supply = idle_supply(
        node_record_table_ptr[node], attempt->job->part_ptr, attempt->consumables, attempt->gres);

    return snug_room(&attempt->shape.demand, &supply);
}

/* How many closed nodes must open before the job could fit, even if all were then idle. */
static uint32_t least_openings(const struct forecast *forecast)
{
    const struct attempt *const attempt = forecast->attempt;
    const struct snug_request *const request = &attempt->shape.request;
    bitstr_t *const required = attempt->job->details->req_node_bitmap;
    uint64_t room = 0;
    uint32_t nodes = 0;
    uint32_t opened = 0;

    for (int i = 0; forecast->count && next_node_in(forecast->open, &i); i++, nodes++)
        room += idle_room(attempt, i);
    for (; opened < forecast->count && (room < request->tasks || nodes < request->min_nodes);
         nodes++)
        room += idle_room(attempt, forecast->openings[opened++].node);
    for (uint32_t i = opened; required && i < forecast->count; i++) {
        if (bit_test(required, forecast->openings[i].node))
            opened = i + 1;
    }
    return opened;
}

static uint32_t openings_until(const struct forecast *forecast, time_t moment)
{
    uint32_t count = 0;

    while (count < forecast->count && forecast->openings[count].at <= moment)
        count++;
    return count;
}

/* Asks with the first `opened` nodes open. Returns whether the job would still wait for cores. */
static bool try_with(struct forecast *forecast, uint32_t opened, time_t not_before)
{
    const struct attempt *const attempt = forecast->attempt;
    struct trial trial = {.nodes = bit_copy(forecast->open), .candidates = forecast->candidates};
    time_t start = not_before;

    for (uint32_t i = 0; i < opened; i++)
        bit_set(trial.nodes, forecast->openings[i].node);

    const int result = run_trial(attempt, &trial);
    const time_t cores_free_at = attempt->job->start_time;

    FREE_NULL_BITMAP(trial.nodes);
    if (result != SLURM_SUCCESS)
        return true;
    for (uint32_t i = 0; i < opened; i++) {
        if (bit_test(attempt->call.nodes, forecast->openings[i].node))
            start = MAX(start, forecast->openings[i].at);
    }
    start = MAX(start, cores_free_at);
    if (forecast->waits_for_suspended) {
        const time_t all_ended = protected_until(attempt, attempt->call.nodes);

        start = MAX(start, all_ended);
    }
    for (uint32_t i = 0; i < forecast->victims_counted; i++) {
        const struct prospect *const victim = &forecast->victims.items[i];

        if (victim->guard.until > start &&
            bit_overlap_any(victim->job->node_bitmap, attempt->call.nodes))
            start = victim->guard.until;
    }
    /* It would be starting, had they not GPUs or memory that cons_tres takes for gone with them. */
    if (forecast->victims_counted && start <= time(NULL))
        return true;
    if (!forecast->best_nodes || start < forecast->best_start) {
        FREE_NULL_BITMAP(forecast->best_nodes);
        forecast->best_nodes = bit_copy(attempt->call.nodes);
        forecast->best_start = start;
    }
    return opened == 0 || cores_free_at > forecast->openings[opened - 1].at;
}

static void search(struct forecast *forecast, time_t not_before)
{
    const time_t earliest = MAX(not_before, window_asked_about(&forecast->attempt->call).start);
    uint32_t low = snug_max(least_openings(forecast), openings_until(forecast, earliest));
    uint32_t high = forecast->count;

    for (int tries = 1; low <= high && tries <= MOST_TRIES; tries++) {
        /* The first is usually right. If it finds no answer, the next tells whether there is one.
         */
        const uint32_t guess = tries == 1              ? low
                               : !forecast->best_nodes ? high
                                                       : low + (high - low) / 2;
        const uint32_t opened =
            guess ? openings_until(forecast, forecast->openings[guess - 1].at) : 0;

        if (try_with(forecast, opened, not_before))
            low = opened + 1;
        else
            high = guess - 1;
        if (forecast->best_nodes)
            high = snug_min(high, openings_until(forecast, forecast->best_start - 1));
    }
}

/* Without the cores that are kept for suspended jobs, and with them once those jobs have ended. */
static void search_either_way(struct forecast *forecast, time_t not_before)
{
    struct attempt *const attempt = forecast->attempt;

    search(forecast, not_before);
    if (!looks_ahead(attempt) || !protected_job_on(attempt->offered))
        return;
    protect_suspended(attempt, PROTECT_NONE);
    forecast->waits_for_suspended = true;
    search(forecast, not_before);
    forecast->waits_for_suspended = false;
    protect_suspended(attempt, PROTECT_FROM_LOWER);
}

static void list_preemptable(list_t *candidates, struct job_set *set)
{
    list_itr_t *const jobs = candidates ? list_iterator_create(candidates) : NULL;

    for (job_record_t *job; jobs && (job = list_next(jobs));) {
        if (slurm_job_preempt_mode(job) != PREEMPT_MODE_OFF)
            job_set_add(set, job);
    }
    if (jobs)
        list_iterator_destroy(jobs);
    job_set_sort(set);
}

/* Takes `candidates`, which may be NULL, for gone. */
static void search_without(struct forecast *forecast, list_t *candidates,
                           const struct spread *spread)
{
    struct attempt *const attempt = forecast->attempt;
    const uint32_t max_nodes = attempt->shape.request.max_nodes;
    struct job_set absent = {0};

    if (attempt->cluster->has_caps)
        list_preemptable(candidates, &absent);
    forecast->candidates = candidates;
    forecast->open = open_nodes(attempt, &absent);
    list_openings(forecast, &absent);
    /* cons_tres would work out the layout on each full node before it sees that it is full. */
    if (!looks_ahead(attempt) && !candidates && !attempt->left_alone && !may_share_cores(attempt))
        drop_full_nodes(forecast->open);
    search_either_way(forecast, 0);
    if (spread->limit && spread->ends && looks_ahead(attempt) &&
        (!forecast->best_nodes || forecast->best_start > spread->ends)) {
        spread_lift(attempt);
        search_either_way(forecast, spread->ends);
        attempt->shape.request.max_nodes = max_nodes;
    }
    FREE_NULL_BITMAP(forecast->open);
    xfree(forecast->openings);
    forecast->count = 0;
    job_set_clear(&absent);
}

/* First without the victims that it could take today, then without the guarded ones too. */
static void search_as_preemptor(struct forecast *forecast, const struct spread *spread)
{
    list_t *gone = list_create(NULL);
    uint32_t next = 0;

    forecast->victims = future_victims(forecast->attempt);
    do {
        const struct prospect *const victims = forecast->victims.items;
        const bool are_guarded = next < forecast->victims.count && victims[next].guard.rule;

        for (; next < forecast->victims.count && !!victims[next].guard.rule == are_guarded; next++)
            list_append(gone, victims[next].job);
        forecast->victims_counted = next;
        search_without(forecast, next ? gone : NULL, spread);
    } while (next < forecast->victims.count);
    forecast->victims_counted = 0;
    if (next && (!forecast->best_nodes || forecast->victims.items[0].guard.rule))
        search_without(forecast, NULL, spread);
    prospects_clear(&forecast->victims);
    FREE_NULL_LIST(gone);
}

int estimate_start(struct attempt *attempt, const struct spread *spread)
{
    const time_t start_before = attempt->job->start_time;
    struct forecast forecast = {.attempt = attempt};

    /* That no victims let it start now is known by now, so they count only for a later start. */
    if (!snug_preempts())
        search_without(&forecast, attempt->call.candidates, spread);
    else if ((attempt->may_preempt_on || attempt->call.candidates) && looks_ahead(attempt))
        search_as_preemptor(&forecast, spread);
    else
        search_without(&forecast, NULL, spread);

    const int result = forecast.best_nodes ? SLURM_SUCCESS : SLURM_ERROR;

    attempt->job->start_time = forecast.best_nodes ? forecast.best_start : start_before;
    if (forecast.best_nodes)
        bit_copybits(attempt->call.nodes, forecast.best_nodes);
    FREE_NULL_BITMAP(forecast.best_nodes);
    return result;
}
