/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/place/cores.h"

#include "common/array.h"
#include "common/minmax.h"
#include "common/place/gpu_sockets.h"

/* Tasks of `width` cores, each within a domain of `domain` cores. */
struct tasks {
    uint32_t count;
    uint32_t width;
    uint32_t domain;
};

struct chooser {
    struct snug_core_supply *supply;
    snug_bits *chosen;
    bool avoids_gpus;
};

/* The part of `range` from `first` to the end of its domain. */
static struct range domain_at(struct range range, uint32_t first, uint32_t domain)
{
    return (struct range){first, snug_min((first / domain + 1) * domain, range.end)};
}

static uint32_t tasks_that_fit(const snug_bits *cores, struct range range, struct tasks tasks)
{
    uint32_t fitting = 0;

    if (tasks.width == 1)
        return snug_bits_count_range(cores, range.first, range.end);
    for (struct range part = {.end = range.first}; part.end < range.end;) {
        part = domain_at(range, part.end, tasks.domain);
        fitting += snug_bits_count_range(cores, part.first, part.end) / tasks.width;
    }
    return fitting;
}

static bool has_free_gpu(const struct snug_core_supply *supply, struct range range)
{
    for (const struct snug_gpu *gpu = supply->gpus; gpu < supply->gpus + supply->gpu_count; gpu++) {
        if (gpu->is_free && gpu->first_core < range.end && gpu->end_core > range.first)
            return true;
    }
    return false;
}

/* The domain that holds the most of the tasks; then one without a free GPU; then the fullest. */
static struct range best_domain(const struct chooser *chooser, struct range range, uint32_t domain,
                                struct tasks tasks)
{
    const struct snug_core_supply *const supply = chooser->supply;
    struct range best = {0};
    uint32_t most_fitting = 0;
    uint64_t least_cost = 0;

    for (struct range part = {.end = range.first}; part.end < range.end;) {
        part = domain_at(range, part.end, domain);

        const uint32_t fitting = snug_min(tasks_that_fit(supply->free, part, tasks), tasks.count);
        const uint64_t cost = (uint64_t)(chooser->avoids_gpus && has_free_gpu(supply, part)) << 32 |
                              snug_bits_count_range(supply->free, part.first, part.end);

        if (fitting > most_fitting || (fitting == most_fitting && cost < least_cost)) {
            best = part;
            most_fitting = fitting;
            least_cost = cost;
        }
    }
    return best;
}

/* Takes as many of the tasks as `range` holds, and returns their number. */
/* NOLINTNEXTLINE(misc-no-recursion): once for each level. */
static uint32_t take(const struct chooser *chooser, struct range range, int level,
                     struct tasks tasks)
{
    struct snug_core_supply *const supply = chooser->supply;
    const uint32_t count = snug_min(tasks.count, tasks_that_fit(supply->free, range, tasks));

    if (tasks.width > 1 && (level < 0 || supply->domain_cores[level] < tasks.domain)) {
        take(chooser, range, level, (struct tasks){count * tasks.width, 1, 1});
    } else if (level < 0 || supply->domain_cores[level] == 1) {
        for (uint32_t core = range.first, left = count; left; left--) {
            snug_bits_next(supply->free, supply->core_count, &core);
            snug_bits_put(supply->free, core, false);
            snug_bits_put(chooser->chosen, core, true);
        }
    } else {
        for (tasks.count = count; tasks.count;)
            tasks.count -=
                take(chooser, best_domain(chooser, range, supply->domain_cores[level], tasks),
                     level - 1, tasks);
    }
    return count;
}

/* Whole tasks, each in the smallest domain with room. Returns the cores that it has taken. */
static uint32_t take_tasks(const struct chooser *chooser, struct range range, uint32_t cores,
                           uint32_t width)
{
    uint32_t left = cores / width;

    for (int level = 0; level < SNUG_LEVELS; level++)
        left -= take(chooser, range, SNUG_SOCKET_LEVEL,
                     (struct tasks){left, width, chooser->supply->domain_cores[level]});
    return (cores / width - left) * width;
}

/* gres.conf may put a GPU beside a part of its socket. Returns the cores that it has taken. */
static uint32_t take_beside_gpus(const struct chooser *chooser, const struct gpu_socket *socket,
                                 uint32_t width)
{
    const struct snug_core_supply *const supply = chooser->supply;
    uint32_t taken = 0;

    for (uint32_t i = 0, served = 0; i < supply->gpu_count && served < socket->gpus; i++) {
        const struct snug_gpu *const gpu = &supply->gpus[i];

        if (gpu->is_free && gpu->first_core >= socket->first_core &&
            gpu->end_core <= socket->end_core)
            taken += take_tasks(
                chooser, (struct range){gpu->first_core, gpu->end_core},
                snug_even_part(socket->cores / width, socket->gpus, served++) * width, width);
    }
    return taken + take_tasks(chooser, (struct range){socket->first_core, socket->end_core},
                              socket->cores - taken, width);
}

/* A task that no socket could hold has nothing to keep together. */
static uint32_t width_of(const struct snug_core_supply *supply, struct snug_core_demand demand)
{
    const uint32_t width = cores_per_task(demand);

    return width > supply->domain_cores[SNUG_SOCKET_LEVEL] ? 1 : width;
}

static bool is_dealt(const struct snug_core_supply *supply, struct snug_core_demand demand)
{
    return supply->deals_tasks && demand.tasks > 1 && !demand.gpus;
}

/* The cores of `range` that are free beyond one for each free GPU beside them. */
static uint32_t spare_cores(const struct snug_core_supply *supply, struct range range)
{
    uint32_t gpus = 0;

    for (const struct snug_gpu *gpu = supply->gpus; gpu < supply->gpus + supply->gpu_count; gpu++)
        gpus += gpu->is_free && gpu->first_core >= range.first && gpu->end_core <= range.end;
    return (uint32_t)snug_left(snug_bits_count_range(supply->free, range.first, range.end), gpus);
}

/* One from each socket in turn, as far as that strands no GPU. Returns how many it has taken. */
static uint32_t deal_cores(const struct chooser *chooser, uint32_t cores)
{
    const struct snug_core_supply *const supply = chooser->supply;
    const uint32_t size = supply->domain_cores[SNUG_SOCKET_LEVEL];
    const uint32_t sockets = snug_divide_up(supply->core_count, size);
    const struct range node = {0, supply->core_count};
    uint32_t *const shares = snug_allocate(2 * (size_t)sockets, sizeof(*shares));
    uint32_t *const spare = shares + sockets;
    uint32_t dealt = 0;

    for (uint32_t i = 0; i < sockets; i++)
        spare[i] = spare_cores(supply, domain_at(node, i * size, size));
    for (uint32_t before = UINT32_MAX; before != dealt;) {
        before = dealt;
        for (uint32_t i = 0; i < sockets && dealt < cores; i++) {
            const bool more = shares[i] < spare[i];

            shares[i] += more;
            dealt += more;
        }
    }
    for (uint32_t i = 0; i < sockets; i++)
        take_tasks(chooser, domain_at(node, i * size, size), shares[i], 1);
    free(shares);
    return dealt;
}

void snug_choose_cores(struct snug_core_supply *supply, struct snug_core_demand demand,
                       snug_bits *chosen)
{
    const struct chooser chooser = {supply, chosen, !demand.gpus};
    const struct range node = {0, supply->core_count};
    uint32_t left = demand.cores;
    struct gpu_sockets sockets;

    snug_bits_fill(chosen, supply->core_count, false);
    gpu_sockets_divide(supply, demand, &sockets);

    const uint32_t width = sockets.splits_tasks ? 1 : width_of(supply, demand);

    for (uint32_t i = 0; i < sockets.count; i++)
        left -= take_beside_gpus(&chooser, &sockets.items[i], width);
    if (is_dealt(supply, demand) && demand.cores <= demand.tasks)
        left -= deal_cores(&chooser, left);
    left -= take_tasks(&chooser, node, left, width);
    take_tasks(&chooser, node, left, 1);
}

/* The tasks that `cores` cannot hold within the smallest domain from `level` up that suits them. */
static uint32_t tasks_across(const struct snug_core_supply *supply, struct snug_core_demand demand,
                             const snug_bits *cores, uint32_t level)
{
    const uint32_t width = width_of(supply, demand);

    while (supply->domain_cores[level] < width)
        level++;

    const struct tasks tasks = {demand.tasks, width, supply->domain_cores[level]};

    return width == 1 ? 0
                      : (uint32_t)snug_left(
                            demand.tasks,
                            tasks_that_fit(cores, (struct range){0, supply->core_count}, tasks));
}

/* Tasks of an odd number of threads share cores, and so do not divide among sockets as cores do. */
static bool get_whole_tasks(const struct gpu_sockets *sockets, struct snug_core_demand demand)
{
    for (uint32_t i = 0; demand.cores > demand.tasks && i < sockets->count; i++) {
        if ((uint64_t)sockets->items[i].cores * demand.tasks % demand.cores)
            return false;
    }
    return true;
}

bool snug_has_local_cores(const struct snug_core_supply *supply, struct snug_core_demand demand,
                          uint32_t level)
{
    struct gpu_sockets sockets;

    if (!demand.gpus)
        return !tasks_across(supply, demand, supply->free, level);
    gpu_sockets_divide(supply, demand, &sockets);
    if (!sockets.are_local || sockets.splits_tasks)
        return sockets.are_local;
    return (demand.cores % demand.tasks == 0 || get_whole_tasks(&sockets, demand)) &&
           !tasks_across(supply, demand, supply->free, level);
}

static bool use_same_domains(const struct snug_core_supply *supply, const snug_bits *first,
                             const snug_bits *second)
{
    const struct range node = {0, supply->core_count};

    for (struct range part = {0}; part.end < node.end;) {
        part = domain_at(node, part.end, supply->domain_cores[0]);
        if (!snug_bits_count_range(first, part.first, part.end) !=
            !snug_bits_count_range(second, part.first, part.end))
            return false;
    }
    return true;
}

/* The free GPUs with no core left on their socket if the job has `taken` in place of `chosen`. */
static uint32_t stranded_gpus(const struct snug_core_supply *supply, const snug_bits *chosen,
                              const snug_bits *taken)
{
    uint32_t stranded = 0;

    for (const struct snug_gpu *gpu = supply->gpus; gpu < supply->gpus + supply->gpu_count; gpu++) {
        const struct range socket = gpu_sockets_beside(supply, gpu);

        stranded +=
            gpu->is_free && snug_bits_count_range(supply->free, socket.first, socket.end) +
                                    snug_bits_count_range(chosen, socket.first, socket.end) ==
                                snug_bits_count_range(taken, socket.first, socket.end);
    }
    return stranded;
}

bool snug_are_better_cores(const struct snug_core_supply *supply, struct snug_core_demand demand,
                           const snug_bits *chosen, const snug_bits *given)
{
    if (demand.gpus)
        return memcmp(chosen, given, snug_bits_words(supply->core_count) * sizeof(*given)) != 0;
    for (uint32_t level = 0; level < SNUG_LEVELS; level++) {
        if (tasks_across(supply, demand, chosen, level) <
            tasks_across(supply, demand, given, level))
            return true;
    }
    if (is_dealt(supply, demand))
        return stranded_gpus(supply, chosen, chosen) < stranded_gpus(supply, chosen, given);
    return !use_same_domains(supply, chosen, given);
}

uint32_t snug_split_tasks(const struct snug_core_supply *supply, struct snug_core_demand demand,
                          const snug_bits *cores)
{
    struct gpu_sockets sockets;

    gpu_sockets_divide(supply, demand, &sockets);
    return gpu_sockets_hold_a_task(&sockets, demand)
               ? tasks_across(supply, demand, cores, SNUG_SOCKET_LEVEL)
               : 0;
}
