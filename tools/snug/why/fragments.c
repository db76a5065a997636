/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/why/fragments.h"

#include <sys/param.h>

#include "common/array.h"
#include "common/minmax.h"

/* Sets of resources. Those in a set are taken as they are now, and the others as on an idle node.
 */
enum { NONE = 0, ALL = (1 << RESOURCE_COUNT) - 1 };

struct candidate {
    struct snug_supply idle;
    struct snug_supply now;
};

struct candidates {
    struct candidate *items;
    size_t count;
};

struct room {
    uint32_t nodes;
    uint64_t tasks;
    uint64_t gpus;
};

static struct room room_on(const struct need *need, const struct candidate *node, unsigned now)
{
    struct snug_supply supply = now & (1U << RESOURCE_GPUS) ? node->now : node->idle;
    struct snug_demand demand = need->demand;
    /* GPUs for the whole job can be dealt in any way, with at least one on each node. */
    const bool is_dealt = demand.gres_is_gpu && !demand.gres_per_node && !demand.gres_per_task;

    supply.cores = (now & (1U << RESOURCE_CPUS) ? node->now : node->idle).cores;
    supply.memory = (now & (1U << RESOURCE_MEMORY) ? node->now : node->idle).memory;
    if (is_dealt)
        demand.gres_per_node = 1;

    const uint32_t tasks = snug_room(&demand, &supply);

    demand.gres_per_node = supply.gres;
    while (tasks && is_dealt && !snug_room(&demand, &supply))
        demand.gres_per_node--;
    return (struct room){.nodes = tasks > 0, .tasks = tasks, .gpus = demand.gres_per_node};
}

static int largest_first(const void *first, const void *second)
{
    const uint64_t a = *(const uint64_t *)first;
    const uint64_t b = *(const uint64_t *)second;

    return (a < b) - (a > b);
}

static uint64_t sum_of_largest(uint64_t *values, uint32_t count, uint32_t most)
{
    uint64_t sum = 0;

    if (count > most && most > 1)
        qsort(values, count, sizeof(*values), largest_first);
    for (uint32_t i = 0; i < (most > 1 ? snug_min(count, most) : count); i++)
        sum = most > 1 ? sum + values[i] : MAX(sum, values[i]);
    return sum;
}

/* The tasks and the GPUs may each be those of other nodes, which errs towards room. */
static struct room room_in_all(const struct need *need, const struct candidates *nodes,
                               unsigned now)
{
    uint64_t *const tasks = snug_allocate(nodes->count, sizeof(*tasks));
    uint64_t *const gpus = snug_allocate(nodes->count, sizeof(*gpus));
    struct room all = {0};

    for (size_t i = 0; i < nodes->count; i++) {
        const struct room room = room_on(need, &nodes->items[i], now);

        tasks[all.nodes] = room.tasks;
        gpus[all.nodes] = room.gpus;
        all.nodes += room.nodes;
    }
    all.tasks = sum_of_largest(tasks, all.nodes, need->max_nodes);
    if (need->demand.gres_is_gpu)
        all.gpus = sum_of_largest(gpus, all.nodes, need->max_nodes);
    free(tasks);
    free(gpus);
    return all;
}

static bool is_enough(const struct need *need, struct room room)
{
    return room.nodes >= need->min_nodes && room.tasks >= need->tasks &&
           room.gpus >= need->total[RESOURCE_GPUS];
}

/* The job's need of one resource, as if it asked for as little else as it can. */
static struct need need_of(const struct need *whole, enum resource resource)
{
    const struct snug_demand *const demand = &whole->demand;
    struct need need = *whole;
    struct snug_demand *const part = &need.demand;

    if (resource == RESOURCE_MEMORY) {
        part->memory_per_cpu *= demand->cpus_per_task;
    } else {
        part->all_memory = false;
        part->memory_per_node = part->memory_per_cpu = part->memory_per_gres = 0;
    }
    if (resource != RESOURCE_CPUS) {
        part->whole_node = false;
        part->cpus_per_node = part->cpus_per_gres = 0;
        part->cpus_per_task = 1;
    }
    if (resource != RESOURCE_GPUS && !part->cpus_per_gres && !part->memory_per_gres) {
        part->gres_is_gpu = false;
        need.total[RESOURCE_GPUS] = part->gres_per_node = part->gres_per_task = 0;
    }
    if (resource != RESOURCE_CPUS && !part->gres_per_task && !part->memory_per_cpu)
        need.tasks = need.min_nodes;
    return need;
}

static struct fragments count_free(const struct need *whole, const struct candidates *nodes,
                                   enum resource resource)
{
    const struct need need = need_of(whole, resource);
    struct fragments fragments = {
        .is_in_the_way = !is_enough(&need, room_in_all(&need, nodes, 1U << resource)),
        .nodes = (uint32_t)nodes->count,
    };

    for (size_t i = 0; i < nodes->count; i++) {
        const struct snug_supply *const now = &nodes->items[i].now;
        const uint64_t free[RESOURCE_COUNT] = {
            [RESOURCE_GPUS] = now->gres,
            [RESOURCE_CPUS] = (uint64_t)now->cores * snug_cpus_per_core(&need.demand, now->threads),
            [RESOURCE_MEMORY] = now->memory,
        };

        fragments.free += free[resource];
        fragments.most_on_a_node = MAX(fragments.most_on_a_node, free[resource]);
    }
    return fragments;
}

static bool is_asked_for(const struct need *need, enum resource resource)
{
    return need->total[resource] || (resource == RESOURCE_MEMORY && need->demand.all_memory);
}

/* On the nodes that have enough of `beside`, or on all. Returns whether any is in the way. */
static bool count_each(const struct need *need, const struct candidates *nodes,
                       enum resource beside, struct misfit *misfit)
{
    const struct need first = beside == RESOURCE_COUNT ? *need : need_of(need, beside);
    struct candidates counted = {.items = snug_allocate(nodes->count, sizeof(*counted.items))};
    bool has_culprit = false;

    for (size_t i = 0; i < nodes->count; i++) {
        if (beside == RESOURCE_COUNT || room_on(&first, &nodes->items[i], 1U << beside).nodes)
            counted.items[counted.count++] = nodes->items[i];
    }
    misfit->beside = beside;
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        misfit->of[resource] = resource != beside && is_asked_for(need, resource)
                                   ? count_free(need, &counted, resource)
                                   : (struct fragments){0};
        has_culprit |= misfit->of[resource].is_in_the_way;
    }
    free(counted.items);
    return has_culprit;
}

static void blame(const struct need *need, const struct candidates *nodes, struct misfit *misfit)
{
    bool has_culprit = false;

    if (count_each(need, nodes, RESOURCE_COUNT, misfit))
        return;
    for (enum resource beside = 0; beside < RESOURCE_COUNT; beside++) {
        if (is_asked_for(need, beside) && count_each(need, nodes, beside, misfit))
            return;
    }
    /* The nodes have some of each, but in other proportions than the job's. */
    count_each(need, nodes, need->demand.gres_is_gpu ? RESOURCE_GPUS : RESOURCE_CPUS, misfit);
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        const unsigned without = ALL & ~(1U << resource);

        misfit->of[resource].is_in_the_way =
            misfit->of[resource].nodes && is_enough(need, room_in_all(need, nodes, without));
        has_culprit |= misfit->of[resource].is_in_the_way;
    }
    for (enum resource resource = 0; !has_culprit && resource < RESOURCE_COUNT; resource++)
        misfit->of[resource].is_in_the_way = misfit->of[resource].nodes;
}

static struct candidate describe(const struct need *need, const struct node_load *load,
                                 bool shares_cores)
{
    const node_info_t *const node = load->node;
    struct snug_supply idle = {.threads = cpus_of_core(node)};

    idle.cores = idle.all_cores = node->cpus_efctv / idle.threads;
    idle.memory = idle.all_memory = snug_left(node->real_memory, node->mem_spec_limit);
    idle.gres = idle.gpus = need->demand.gres_is_gpu ? gpus_of_node(load, need->gpu.type) : 0;

    struct snug_supply now = idle;

    now.cores = shares_cores ? idle.cores : free_cpus(load) / idle.threads;
    now.memory = snug_left(idle.memory, load->alloc.memory);
    now.gres = now.gpus = idle.gpus ? free_gpus(load, need->gpu.type) : 0;
    return (struct candidate){.idle = idle, .now = now};
}

bool find_misfit(const struct need *need, const struct node_list *usable, bool shares_cores,
                 struct misfit *misfit)
{
    struct candidates nodes = {.items = snug_allocate(usable->count, sizeof(*nodes.items))};

    *misfit = (struct misfit){.cpus_are_cores = true};
    for (size_t i = 0; i < usable->count; i++) {
        const struct candidate node = describe(need, usable->items[i], shares_cores);

        if (!room_on(need, &node, NONE).nodes)
            continue;
        nodes.items[nodes.count++] = node;
        misfit->cpus_are_cores &= snug_cpus_per_core(&need->demand, node.idle.threads) == 1;
    }

    const struct room room = room_in_all(need, &nodes, ALL);
    const bool is_misfit =
        !is_enough(need, room) && is_enough(need, room_in_all(need, &nodes, NONE));

    misfit->nodes = (uint32_t)nodes.count;
    misfit->room_for_tasks = room.tasks;
    misfit->nodes_with_room = room.nodes;
    if (is_misfit)
        blame(need, &nodes, misfit);
    free(nodes.items);
    return is_misfit;
}
