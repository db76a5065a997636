/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The stage that chooses among nodes that are powered down: the fewest CPUs, then the fewest nodes.
 */
#include <stdlib.h>

#include "common/minmax.h"
#include "common/place/planner.h"

/* The search tries the largest nodes first, so one that is cut short has a good result too. */
enum { MOST_STEPS = 4096, MOST_SIZES = 64 };

struct size {
    uint32_t room;
    uint32_t cpus;
    uint32_t count;
    double least_cpus_per_task; /* of this size and those after it */
};

struct boot {
    uint64_t cpus;
    uint32_t nodes;
    uint32_t of_size[MOST_SIZES];
};

struct search {
    struct size sizes[MOST_SIZES]; /* the most room first */
    uint32_t size_count;
    uint32_t least_nodes;
    uint32_t most_nodes;
    uint32_t steps_left;
    struct boot trial;
    struct boot best;
};

/* The number of sizes if it is none of them. */
static uint32_t size_of(const struct search *search, const struct snug_node *node)
{
    uint32_t size = 0;

    while (size < search->size_count &&
           (search->sizes[size].room != node->room || search->sizes[size].cpus != node->free_cpus))
        size++;
    return size;
}

static void list_sizes(const struct planner *planner, struct rank_list pool, struct search *search)
{
    for (uint32_t i = 0; i < pool.count; i++) {
        const struct snug_node *const node = &planner->nodes[pool.ranks[i]];
        const uint32_t size = size_of(search, node);

        if (size == MOST_SIZES)
            continue;
        if (size == search->size_count)
            search->sizes[search->size_count++] =
                (struct size){node->room, node->free_cpus, 0, (double)node->free_cpus / node->room};
        search->sizes[size].count++;
    }
    for (struct size *size = search->sizes + search->size_count - 1; size > search->sizes; size--) {
        if (size->least_cpus_per_task < size[-1].least_cpus_per_task)
            size[-1].least_cpus_per_task = size->least_cpus_per_task;
    }
}

static bool would_be_best(const struct search *search, uint64_t more_cpus, uint32_t more_nodes)
{
    const uint64_t cpus = search->trial.cpus + more_cpus;
    const uint32_t nodes = search->trial.nodes + more_nodes;

    return nodes <= search->most_nodes &&
           (!search->best.nodes || cpus < search->best.cpus ||
            (cpus == search->best.cpus && nodes < search->best.nodes));
}

/* Completes the trial for `tasks` more, with the sizes from `index` on. */
/* NOLINTNEXTLINE(misc-no-recursion): once for each size. */
static void complete(struct search *search, uint32_t index, uint32_t tasks)
{
    struct boot *const trial = &search->trial;
    const uint32_t missing = (uint32_t)snug_left(search->least_nodes, trial->nodes);

    if (!tasks && !missing && would_be_best(search, 0, 0))
        search->best = *trial;
    if ((!tasks && !missing) || index == search->size_count)
        return;

    const struct size *const size = &search->sizes[index];
    const uint32_t needed = snug_max(snug_divide_up(tasks, size->room), missing);
    const uint32_t most = snug_min(needed, size->count);
    /* After the last size nothing could make up for fewer. */
    const uint32_t least = index + 1 == search->size_count ? most : 0;

    if (!would_be_best(search, (uint64_t)(size->least_cpus_per_task * tasks), needed))
        return;
    for (uint32_t count = most + 1; count-- > least && search->steps_left;) {
        search->steps_left--;
        trial->of_size[index] = count;
        trial->cpus += (uint64_t)count * size->cpus;
        trial->nodes += count;
        complete(search, index + 1, (uint32_t)snug_left(tasks, (uint64_t)count * size->room));
        trial->cpus -= (uint64_t)count * size->cpus;
        trial->nodes -= count;
    }
    trial->of_size[index] = 0;
}

static int ascending(const void *first, const void *second)
{
    const uint32_t *const a = first;
    const uint32_t *const b = second;

    return (*a > *b) - (*a < *b);
}

/* But for those that the site's ordering puts before the booted ones, or that are booted too. */
static void release_settled(const struct planner *planner, struct choice *choice)
{
    const struct snug_node booted = planner->nodes[choice->pool.ranks[0]];
    const struct rank_list settled = choice->settled;

    choice->settled.count = 0;
    for (uint32_t i = 0; i < settled.count; i++) {
        const struct snug_node *const node = &planner->nodes[settled.ranks[i]];

        if (node->weight < booted.weight || node->is_avoided < booted.is_avoided ||
            node->power == SNUG_POWERED_DOWN) {
            choice->settled.ranks[choice->settled.count++] = settled.ranks[i];
        } else {
            choice->settled_room -= node->room;
            choice->pool.ranks[choice->pool.count++] = settled.ranks[i];
        }
    }
    qsort(choice->pool.ranks, choice->pool.count, sizeof(*choice->pool.ranks), ascending);
}

static int tightest_first(const void *first, const void *second)
{
    const struct snug_node *const a = *(const struct snug_node *const *)first;
    const struct snug_node *const b = *(const struct snug_node *const *)second;
    const int order = snug_compare_fit(a, b);

    return order ? order : (a->id > b->id) - (a->id < b->id);
}

/* Of each size, the tightest. */
static void narrow_pool(const struct planner *planner, struct search *search,
                        struct rank_list *pool)
{
    const uint32_t count = pool->count;
    const struct snug_node **const nodes =
        snug_arena_reserve(planner->arena, count, sizeof(struct snug_node *));

    for (uint32_t i = 0; i < count; i++)
        nodes[i] = &planner->nodes[pool->ranks[i]];
    qsort(nodes, count, sizeof(struct snug_node *), tightest_first);
    pool->count = 0;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t size = size_of(search, nodes[i]);

        if (size < search->size_count && search->best.of_size[size]) {
            search->best.of_size[size]--;
            pool->ranks[pool->count++] = (uint32_t)(nodes[i] - planner->nodes);
        }
    }
}

bool planner_boot_fewest_cpus(const struct planner *planner, struct choice *choice)
{
    const struct snug_request *const request = &planner->request;
    const uint32_t settled = choice->settled.count;

    if (planner->nodes[choice->pool.ranks[0]].power != SNUG_POWERED_DOWN)
        return false;

    struct search search = {
        .least_nodes = snug_max((uint32_t)snug_left(request->min_nodes, settled), 1),
        .most_nodes = request->pays_by_node ? planner_nodes_needed(planner, choice, choice->pool)
                                            : request->max_nodes - settled,
        .steps_left = MOST_STEPS,
    };

    list_sizes(planner, choice->pool, &search);
    complete(&search, 0, (uint32_t)snug_left(request->tasks, choice->settled_room));
    if (!search.best.nodes)
        return false;
    narrow_pool(planner, &search, &choice->pool);
    release_settled(planner, choice);
    return true;
}
