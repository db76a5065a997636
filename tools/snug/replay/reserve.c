/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeping nodes for a job that cannot start yet. As in Slurm's backfill, whole nodes are kept. */
#include <string.h>

#include "common/array.h"
#include "common/minmax.h"
#include "tools/snug/replay/model.h"

/* The last one made. While nodes drain for a wide job, pass after pass asks for the same again. */
struct reservation {
    const struct job *job;
    uint32_t max_nodes;
    uint16_t *room;
    uint32_t *nodes;
    uint32_t count;
    struct offer offer;
};

void reserve_open(struct model *model)
{
    struct reservation *const last = model->reservation = snug_allocate(1, sizeof(*last));

    last->room = snug_allocate(model->node_count, sizeof(*last->room));
    last->nodes = snug_allocate(model->node_count, sizeof(*last->nodes));
    last->offer.nodes_with_room = snug_allocate(model->scenario->most_cores + 1, sizeof(uint32_t));
    clear_reservations(model);
}

void reserve_close(struct model *model)
{
    free(model->reservation->room);
    free(model->reservation->nodes);
    free(model->reservation->offer.nodes_with_room);
    free(model->reservation);
}

int64_t spread_limit_ends(const struct job *job)
{
    const uint32_t after = job->is->kind->settings.spread_after;

    return after == SNUG_UNLIMITED ? NEVER : job->is->record->submit + after;
}

static void update_offer(struct model *model, const struct claim *claim, struct offer *offer,
                         const struct job *ended)
{
    for (uint32_t i = 0; i < ended->stay_count; i++) {
        const uint32_t node = ended->stays[i].node;
        const uint32_t room = room_on(model, claim, node);

        offer->total = offer->total - model->room[node] + room;
        if (claim->max_nodes) {
            offer->nodes_with_room[model->room[node]]--;
            offer->nodes_with_room[room]++;
        }
        model->room[node] = (uint16_t)room;
    }
}

static void reserve_nodes(struct model *model, const struct claim *claim, int64_t start)
{
    struct reservation *const last = model->reservation;
    const size_t size = model->node_count * sizeof(*model->room);
    const int32_t delay = (int32_t)snug_min64((uint64_t)(start - model->now), NOT_RESERVED - 1);

    if (last->job != claim->job || last->max_nodes != claim->max_nodes ||
        memcmp(last->room, model->room, size) != 0) {
        place(model, claim);
        last->job = claim->job;
        last->max_nodes = claim->max_nodes;
        memcpy(last->room, model->room, size);
        for (last->count = 0; last->count < model->placement_count; last->count++)
            last->nodes[last->count] = model->placement[last->count].node;
    }
    for (uint32_t i = 0; i < last->count; i++)
        model->reserved_in[last->nodes[i]] = delay;
}

int64_t reserve(struct model *model, const struct job *job)
{
    const struct agenda *const ends = &model->expected_ends;
    struct offer *const offer = &model->reservation->offer;
    struct claim claim = claim_of(model, job);
    int64_t start = model->now;
    size_t staying = ends->count;

    claim.duration = NOT_RESERVED;
    /* Until enough cores are free at all, no node is worth a look. */
    while (staying &&
           (model->all_free_cores < claim.cpus || ends->entries[staying - 1].time <= start)) {
        const struct appointment *const end = &ends->entries[--staying];

        /* A job that has been suspended for longer than expected is overdue. */
        start = end->time > start ? end->time : start;
        set_state(model, end->job, JOB_AWAY);
    }
    if (spread_limit_ends(job) <= start)
        claim.max_nodes = 0;
    survey(model, &claim, offer);
    while (start != NEVER && !offer_suffices(model, &claim, offer)) {
        start = staying ? ends->entries[staying - 1].time : NEVER;
        if (claim.max_nodes && spread_limit_ends(job) < start) {
            start = spread_limit_ends(job);
            claim.max_nodes = 0;
        }
        while (staying && ends->entries[staying - 1].time <= start) {
            set_state(model, ends->entries[--staying].job, JOB_AWAY);
            update_offer(model, &claim, offer, ends->entries[staying].job);
        }
    }
    if (start != NEVER)
        reserve_nodes(model, &claim, start);
    for (; staying < ends->count; staying++) {
        struct job *const back = ends->entries[staying].job;

        set_state(model, back, back->end == NEVER ? JOB_IS_SUSPENDED : JOB_RUNS);
    }
    return start;
}

int64_t close_pool(struct model *model, const struct pool *pool)
{
    for (uint32_t node = 0; node < model->node_count; node++) {
        if (pool->has_node[node])
            model->reserved_in[node] = 0;
    }
    return model->now;
}

void clear_reservations(struct model *model)
{
    int32_t *const reserved_in = model->reserved_in;
    const size_t count = padded(model->node_count);

    for (size_t node = 0; node < count; node++)
        reserved_in[node] = NOT_RESERVED;
}
