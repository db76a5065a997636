/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/place/supply.h"

#include "common/minmax.h"

struct snug_use snug_use_of(const struct snug_query *query, struct snug_what_if what_if,
                            const struct snug_alloc *alloc)
{
    const struct snug_job *const job = alloc->job;
    const bool runs = job->state == SNUG_JOB_RUNNING;

    if (job->state == SNUG_JOB_COMPLETING)
        return (struct snug_use){.counts_toward_cap = !what_if.ignores_completing_jobs};
    /* A job that is past its limit has not ended yet. */
    if (runs && what_if.at >= job->facts.end && what_if.at > query->question.now)
        return (struct snug_use){0};

    const struct snug_victim *const victim = snug_find_victim(what_if, job);

    if (runs && !victim)
        return (struct snug_use){true, true, true, true};

    /* So cons_tres sees a stopped job. The rules may keep more for it, or less. */
    const bool stays = !victim || !victim->is_removed;
    struct snug_use use = {
        .memory = stays && !(runs && query->cluster->limits[alloc->node].lends_memory),
        .gres = stays && !(victim && victim->lends_gpu),
        .counts_toward_cap = !victim,
    };
    const struct snug_rule *rule;

    for (uint32_t i = 0; (rule = snug_next_rule(query, what_if, &i));) {
        if (rule->keep)
            rule->keep(query, what_if, alloc, &use);
    }
    return use;
}

static bool denies_cores(const struct snug_query *query)
{
    return query->backend->deny_cores || query->job.takes_whole_sockets;
}

bool snug_can_use_node_totals(const struct snug_query *query)
{
    return !denies_cores(query) && !query->job.most_cpus_on_node && !query->job.gres_kinds;
}

/* Clears the cores that are denied or kept, and those of running jobs if they `count`. */
static void clear_unavailable(const struct snug_query *query, struct snug_what_if what_if,
                              uint32_t index, bool count, snug_bits *cores)
{
    const struct snug_cluster_node *const node = &query->cluster->nodes[index];

    for (const struct snug_alloc *alloc = snug_is_idle(what_if) ? NULL : node->allocs; alloc;
         alloc = alloc->next) {
        if ((count || alloc->job->state != SNUG_JOB_RUNNING) &&
            snug_use_of(query, what_if, alloc).cores)
            snug_bits_and_not(cores, alloc->core_map, node->facts.core_count);
    }
    if (query->backend->deny_cores)
        query->backend->deny_cores(query, index, cores);
}

static void keep_whole_sockets(const struct snug_node_facts *node, snug_bits *cores)
{
    for (uint32_t first = 0; first < node->core_count; first += node->cores_per_socket) {
        const uint32_t end = snug_min(first + node->cores_per_socket, node->core_count);
        const bool is_whole = snug_bits_count_range(cores, first, end) == end - first;

        for (uint32_t core = first; !is_whole && core < end; core++)
            snug_bits_put(cores, core, false);
    }
}

void snug_find_free_cores(const struct snug_query *query, struct snug_what_if what_if,
                          uint32_t node, snug_bits *cores)
{
    const struct snug_node_facts *const facts = &query->cluster->nodes[node].facts;

    snug_bits_fill(cores, facts->core_count, true);
    clear_unavailable(query, what_if, node, true, cores);
    if (query->job.takes_whole_sockets && !snug_is_idle(what_if))
        keep_whole_sockets(facts, cores);
}

uint32_t snug_cores_freed_by(const struct snug_query *query, struct snug_what_if what_if,
                             const struct snug_alloc *alloc)
{
    const uint32_t count = query->cluster->nodes[alloc->node].facts.core_count;
    snug_core_map cores;

    if (alloc->job->state != SNUG_JOB_RUNNING)
        return 0;
    if (!what_if.usage->nodes[alloc->node].jobs_needing_core_maps && !query->backend->deny_cores)
        return alloc->cores;
    snug_bits_copy(cores, alloc->core_map, count);
    clear_unavailable(query, what_if, alloc->node, false, cores);
    return snug_bits_count(cores, count);
}

struct snug_gpu_use snug_gpus_in_use(const struct snug_query *query, struct snug_what_if what_if,
                                     uint32_t node)
{
    struct snug_gpu_use in_use = {0};

    for (const struct snug_alloc *alloc = query->cluster->nodes[node].allocs; alloc;
         alloc = alloc->next) {
        if ((alloc->gpu_map | alloc->shared_gpus) && snug_use_of(query, what_if, alloc).gres) {
            in_use.any |= alloc->gpu_map | alloc->shared_gpus;
            in_use.shared |= alloc->shared_gpus;
        }
    }
    return in_use;
}

/* Where a GPU is shared or lent, the jobs' counts do not add up to those in use. */
static bool needs_gpu_maps(struct snug_what_if what_if, uint32_t node)
{
    return !snug_is_idle(what_if) && what_if.usage->nodes[node].jobs_needing_gpu_maps;
}

static uint64_t unallocated_gres(const struct snug_query *query, struct snug_what_if what_if,
                                 uint32_t kind, uint32_t node)
{
    const bool is_as_now = what_if.at == query->question.now && !what_if.victims.count;
    uint64_t count = query->backend->node_gres(query, kind, node, !snug_is_idle(what_if));

    if (is_as_now || snug_is_idle(what_if))
        return count;
    for (const struct snug_alloc *alloc = query->cluster->nodes[node].allocs; alloc;
         alloc = alloc->next) {
        if (alloc->job->state != SNUG_JOB_COMPLETING && !snug_use_of(query, what_if, alloc).gres)
            count += query->backend->alloc_gres(query, kind, alloc);
    }
    return count;
}

static uint64_t free_gres(const struct snug_query *query, struct snug_what_if what_if,
                          uint32_t kind, uint32_t node)
{
    const uint64_t gpus =
        needs_gpu_maps(what_if, node) ? query->backend->gpus_of_kind(query, kind, node) : 0;

    return gpus ? (uint64_t)__builtin_popcountll(gpus & ~snug_gpus_in_use(query, what_if, node).any)
                : unallocated_gres(query, what_if, kind, node);
}

struct used {
    uint32_t cores;
    uint32_t partitions_cores;
    uint64_t memory;
    uint32_t gpus;
};

static struct used used_on(const struct snug_query *query, struct snug_what_if what_if,
                           uint32_t node)
{
    const struct snug_node_usage *const totals = &what_if.usage->nodes[node];
    struct used used = {0};

    if (!totals->jobs_needing_core_maps && !query->job.most_cpus_on_node &&
        !(what_if.victims.count && snug_bits_has(snug_nodes_of_victims(what_if), node)))
        return (struct used){totals->busy_cores, 0, totals->allocated_memory, totals->busy_gpus};
    for (const struct snug_alloc *alloc = query->cluster->nodes[node].allocs; alloc;
         alloc = alloc->next) {
        const struct snug_use use = snug_use_of(query, what_if, alloc);
        const uint32_t cores =
            use.cores && alloc->job->state == SNUG_JOB_RUNNING ? alloc->cores : 0;

        used.cores += cores;
        used.partitions_cores += alloc->job->partition == query->job.partition ? cores : 0;
        used.memory += use.memory ? alloc->memory : 0;
        used.gpus += use.gres ? alloc->gpus : 0;
    }
    return used;
}

static uint32_t count_free_cores(const struct snug_query *query, struct snug_what_if what_if,
                                 uint32_t node)
{
    snug_core_map cores;

    snug_find_free_cores(query, what_if, node, cores);
    return snug_bits_count(cores, query->cluster->nodes[node].facts.core_count);
}

static void subtract_jobs(const struct snug_query *query, struct snug_what_if what_if,
                          uint32_t node, struct snug_supply *supply)
{
    const struct snug_node_usage *const totals = &what_if.usage->nodes[node];
    const struct used used = used_on(query, what_if, node);

    /* cons_tres starts nothing on a node until its completing jobs are gone. */
    if (totals->completing_jobs && !what_if.ignores_completing_jobs)
        supply->cores = 0;
    else if (totals->jobs_needing_core_maps || denies_cores(query))
        supply->cores = count_free_cores(query, what_if, node);
    else
        supply->cores = (uint32_t)snug_left(supply->cores, used.cores);
    if (supply->most_cpus) {
        const uint64_t cpus =
            snug_left(supply->most_cpus, (uint64_t)used.partitions_cores * supply->threads);

        supply->cores = snug_min(supply->cores, snug_divide_up((uint32_t)cpus, supply->threads));
    }
    if (supply->memory != SNUG_MEMORY_NOT_SCHEDULED)
        supply->memory = snug_left(supply->memory, used.memory);
    supply->gpus = (uint32_t)snug_left(
        supply->gpus,
        needs_gpu_maps(what_if, node)
            ? (uint32_t)__builtin_popcountll(snug_gpus_in_use(query, what_if, node).any)
            : used.gpus);
}

static struct snug_supply supply_before_limits(const struct snug_query *query,
                                               struct snug_what_if what_if, uint32_t node)
{
    struct snug_supply supply = query->cluster->nodes[node].facts.idle;

    supply.most_cpus = query->job.most_cpus_on_node;
    if (!query->job.has_memory_scheduled)
        supply.memory = SNUG_MEMORY_NOT_SCHEDULED;
    if (query->job.gres_kinds)
        supply.gres = free_gres(query, what_if, 0, node);
    if (!snug_is_idle(what_if))
        subtract_jobs(query, what_if, node, &supply);
    else if (query->backend->deny_cores)
        supply.cores = count_free_cores(query, what_if, node);
    return supply;
}

struct snug_supply snug_free_supply(const struct snug_query *query, struct snug_what_if what_if,
                                    uint32_t node)
{
    struct snug_supply supply = supply_before_limits(query, what_if, node);
    const struct snug_rule *rule;

    for (uint32_t i = 0; (rule = snug_next_rule(query, what_if, &i));) {
        if (rule->limit_room)
            rule->limit_room(query, node, &supply);
    }
    return supply;
}

uint32_t snug_room_on(const struct snug_query *query, struct snug_what_if what_if, uint32_t node,
                      const struct snug_supply *supply)
{
    const struct snug_demand *const demand = &query->job.shape.demand;
    const struct snug_node_facts *const facts = &query->cluster->nodes[node].facts;
    uint64_t room = snug_min(snug_room(demand, supply), SNUG_MOST_ROOM);

    if (demand->tasks_per_socket)
        room = snug_min64(room, (uint64_t)demand->tasks_per_socket *
                                    snug_divide_up(facts->core_count, facts->cores_per_socket));
    for (uint32_t kind = 1; room && kind < query->job.gres_kinds; kind++) {
        const struct snug_gres_demand wanted = query->job.other_gres[kind - 1];
        const uint64_t count = free_gres(query, what_if, kind, node);

        if (count < wanted.per_node)
            return 0;
        if (wanted.per_task)
            room = snug_min64(room, count / wanted.per_task);
    }
    return (uint32_t)room;
}

bool snug_rules_limit_room(const struct snug_query *query, struct snug_what_if what_if)
{
    const struct snug_rule *rule;

    for (uint32_t i = 0; (rule = snug_next_rule(query, what_if, &i));) {
        if (rule->limit_room)
            return true;
    }
    return false;
}

/* cons_tres cannot be kept from memory, only from the cores of the tasks that would take it. */
static uint32_t cores_within_kept_memory(const struct snug_demand *demand,
                                         struct snug_supply supply, uint32_t tasks)
{
    supply.memory_per_gpu = 0;
    if (tasks == snug_min(snug_room(demand, &supply), demand->job_tasks))
        return supply.cores;
    return tasks ? snug_cores_on_node(demand, &supply, tasks) : 0;
}

uint32_t snug_cores_kept(const struct snug_query *query, struct snug_what_if what_if, uint32_t node)
{
    const struct snug_demand *const demand = &query->job.shape.demand;
    const struct snug_supply supply = snug_free_supply(query, what_if, node);
    const uint32_t tasks = snug_min(snug_room(demand, &supply), query->job.shape.request.tasks);
    uint32_t cores =
        snug_cores_not_kept(&supply, snug_free_gpus_taken(demand, &supply, snug_max(tasks, 1)));

    if (supply.memory_per_gpu)
        cores = snug_min(cores, cores_within_kept_memory(demand, supply, tasks));
    return supply_before_limits(query, what_if, node).cores - cores;
}

bool snug_find_kept_cores(const struct snug_query *query, struct snug_what_if what_if,
                          uint32_t node, snug_bits *kept)
{
    const struct snug_node_facts *const facts = &query->cluster->nodes[node].facts;
    uint32_t left = snug_cores_kept(query, what_if, node);
    snug_core_map free_cores;

    if (!left)
        return false;
    snug_find_free_cores(query, what_if, node, free_cores);
    /* The last cores of each socket in turn. */
    snug_bits_fill(kept, facts->core_count, false);
    for (uint32_t place = facts->cores_per_socket; left && place-- > 0;) {
        for (uint32_t core = place; left && core < facts->core_count;
             core += facts->cores_per_socket) {
            snug_bits_put(kept, core, snug_bits_has(free_cores, core));
            left -= snug_bits_has(free_cores, core);
        }
    }
    return true;
}
