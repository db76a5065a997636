/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/replay/reservations.h"

struct reservation {
    struct job *job;
    int64_t start; /* SNUG_NEVER if no nodes were found */
    int64_t end;
    snug_bits *nodes;
};

static uint32_t node_count(const struct reservations *reservations)
{
    return reservations->backend->model->cluster->node_count;
}

void reservations_open(struct reservations *reservations, struct backend *backend)
{
    *reservations = (struct reservations){.backend = backend};
    reservations->unreserved = snug_bits_create(node_count(reservations));
}

void reservations_close(struct reservations *reservations)
{
    for (size_t i = 0; i < reservations->count; i++)
        free(reservations->items[i].nodes);
    free(reservations->items);
    free(reservations->unreserved);
}

void reservations_clear(struct reservations *reservations, bool are_for_later)
{
    reservations->are_for_later = are_for_later;
    reservations->wanted = reservations->made = 0;
}

void reservations_add(struct reservations *reservations, struct job *job)
{
    if (reservations->wanted == reservations->count)
        SNUG_APPEND(*reservations,
                    (struct reservation){.nodes = snug_bits_create(node_count(reservations))});
    reservations->items[reservations->wanted++].job = job;
}

static bool overlaps(const struct reservation *reservation, const struct job *job, int64_t start)
{
    return reservation->start < start + job->is->record->limit && reservation->end > start;
}

static const snug_bits *unreserved_in(struct reservations *reservations, const struct pool *pool,
                                      const struct job *job, int64_t start)
{
    const snug_bits *const powering_down = reservations->backend->model->power.powering_down;

    snug_bits_copy(reservations->unreserved, pool->nodes, node_count(reservations));
    if (powering_down)
        snug_bits_and_not(reservations->unreserved, powering_down, node_count(reservations));
    for (size_t i = 0; i < reservations->made; i++) {
        if (overlaps(&reservations->items[i], job, start))
            snug_bits_and_not(reservations->unreserved, reservations->items[i].nodes,
                              node_count(reservations));
    }
    return reservations->unreserved;
}

const snug_bits *unreserved_nodes(struct reservations *reservations, const struct job *job,
                                  int64_t start)
{
    return unreserved_in(reservations, job->is->kind->pool, job, start);
}

static bool collides(const struct reservations *reservations, const struct job *job,
                     const struct snug_decision *estimate)
{
    for (size_t i = 0; i < reservations->made; i++) {
        if (overlaps(&reservations->items[i], job, estimate->start) &&
            snug_bits_overlap(reservations->items[i].nodes, estimate->nodes,
                              node_count(reservations)))
            return true;
    }
    return false;
}

static int64_t next_end_after(const struct reservations *reservations, int64_t moment)
{
    int64_t next = SNUG_NEVER;

    for (size_t i = 0; i < reservations->made; i++) {
        if (reservations->items[i].end > moment && reservations->items[i].end < next)
            next = reservations->items[i].end;
    }
    return next;
}

/* The core counts room across islands. cons_tres would look on until one of them has it. */
static const struct snug_decision *estimate_from(struct reservations *reservations, struct job *job,
                                                 int64_t from)
{
    const struct scenario *const scenario = reservations->backend->model->scenario;
    const struct pool *best = job->is->kind->pool;
    int64_t earliest = SNUG_NEVER;

    for (uint32_t i = 0; i < scenario->island_count; i++) {
        const struct pool *const island = &islands_of(scenario, job->is->kind->pool)[i];
        const int64_t start =
            decide(reservations->backend, job, from, unreserved_in(reservations, island, job, from))
                ->start;

        best = start < earliest ? island : best;
        earliest = start < earliest ? start : earliest;
    }
    return decide(reservations->backend, job, from, unreserved_in(reservations, best, job, from));
}

/* As backfill does, it tries again from the end of each earlier reservation. */
static void find_later_start(struct reservations *reservations, struct reservation *own)
{
    own->start = own->end = SNUG_NEVER;
    for (int64_t from = reservations->backend->model->now + 1; from != SNUG_NEVER;
         from = next_end_after(reservations, from)) {
        const struct snug_decision *const estimate = estimate_from(reservations, own->job, from);

        if (estimate->start != SNUG_NEVER && !collides(reservations, own->job, estimate)) {
            own->start = estimate->start;
            own->end = own->start + own->job->is->record->limit;
            snug_bits_copy(own->nodes, estimate->nodes, node_count(reservations));
            return;
        }
    }
}

uint32_t reservations_before(struct reservations *reservations, int64_t end)
{
    uint32_t count = 0;

    for (; reservations->made < reservations->wanted; reservations->made++) {
        struct reservation *const own = &reservations->items[reservations->made];

        if (reservations->are_for_later) {
            find_later_start(reservations, own);
        } else {
            own->start = reservations->backend->model->now;
            own->end = SNUG_NEVER;
            snug_bits_copy(own->nodes, own->job->is->kind->pool->nodes, node_count(reservations));
        }
    }
    for (size_t i = 0; i < reservations->made; i++)
        count += reservations->items[i].start < end;
    return count;
}
