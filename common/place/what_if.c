/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/place/what_if.h"

struct entry {
    uint32_t job_id;
    uint32_t place; /* of its leader among the victims */
};

struct snug_victim_index {
    struct entry *entries; /* one for each component, by id */
    size_t count;
    snug_bits *nodes;
};

static int by_job_id(const void *first, const void *second)
{
    const struct entry *const a = first;
    const struct entry *const b = second;

    return (a->job_id > b->job_id) - (a->job_id < b->job_id);
}

struct snug_what_if snug_with_victims(struct snug_what_if what_if, struct snug_victims victims,
                                      uint32_t node_count, struct snug_arena *arena)
{
    struct snug_victim_index *const index = snug_arena_allocate(arena, 1, sizeof(*index));
    size_t components = 0;

    for (size_t i = 0; i < victims.count; i++) {
        const struct snug_job *const leader = victims.items[i].job;

        for (const struct snug_job *job = leader; job; job = snug_next_component(leader, job))
            components++;
    }
    index->entries = snug_arena_reserve(arena, components, sizeof(*index->entries));
    index->nodes = snug_bits_in(arena, node_count);
    for (uint32_t i = 0; i < victims.count; i++) {
        const struct snug_job *const leader = victims.items[i].job;

        for (const struct snug_job *job = leader; job; job = snug_next_component(leader, job)) {
            index->entries[index->count++] = (struct entry){job->id, i};
            for (uint32_t j = 0; j < job->alloc_count; j++)
                snug_bits_put(index->nodes, job->allocs[j].node, true);
        }
    }
    qsort(index->entries, index->count, sizeof(*index->entries), by_job_id);
    victims.items = snug_arena_copy(arena, victims.items, victims.count, sizeof(*victims.items));
    what_if.victims = victims;
    what_if.victim_index = index;
    return what_if;
}

const struct snug_victim *snug_find_victim(struct snug_what_if what_if, const struct snug_job *job)
{
    if (!what_if.victims.count)
        return NULL;

    const struct entry *const found =
        bsearch(&(struct entry){.job_id = job->id}, what_if.victim_index->entries,
                what_if.victim_index->count, sizeof(*found), by_job_id);

    return found && found->place < what_if.victims.count ? &what_if.victims.items[found->place]
                                                         : NULL;
}

const snug_bits *snug_nodes_of_victims(struct snug_what_if what_if)
{
    return what_if.victims.count ? what_if.victim_index->nodes : NULL;
}
