/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/replay/scenario.h"

#include <string.h>

#include "common/array.h"
#include "common/minmax.h"
#include "common/names.h"

static int commonest_first(const void *first, const void *second)
{
    const struct node_size *const a = first;
    const struct node_size *const b = second;

    return a->count != b->count ? (a->count < b->count) - (a->count > b->count)
                                : (a->cores < b->cores) - (a->cores > b->cores);
}

static struct pool pool_of(const struct scenario *scenario, const bool *has_node)
{
    const struct slurm_conf *const cluster = scenario->cluster;
    struct pool pool = {.has_node = snug_allocate(padded(cluster->node_count), sizeof(bool))};

    for (size_t i = 0; i < cluster->node_count; i++) {
        const struct node_size size = {
            cluster->nodes[i].cpus, scenario->schedules_memory ? cluster->nodes[i].memory : 0, 0};
        uint32_t same = 0;

        if (has_node && !has_node[i])
            continue;
        pool.has_node[i] = true;
        while (same < pool.size_count &&
               (pool.sizes[same].cores != size.cores || pool.sizes[same].memory != size.memory))
            same++;
        if (same == pool.size_count) {
            pool.sizes = snug_grow(pool.sizes, pool.size_count, sizeof(size));
            pool.sizes[pool.size_count++] = size;
        }
        pool.sizes[same].count++;
    }
    if (pool.size_count > 1)
        qsort(pool.sizes, pool.size_count, sizeof(*pool.sizes), commonest_first);
    return pool;
}

static void prepare_nodes(struct scenario *scenario)
{
    const struct slurm_conf *const cluster = scenario->cluster;

    scenario->node_settings = snug_allocate(cluster->node_count, sizeof(struct snug_settings));
    for (size_t i = 0; i < cluster->node_count; i++) {
        scenario->node_settings[i] = snug_conf_for_node(scenario->conf, cluster->nodes[i].name);
        scenario->most_cores = snug_max(scenario->most_cores, cluster->nodes[i].cpus);
        scenario->all_cores += cluster->nodes[i].cpus;
    }
    scenario->alike_until = snug_allocate(cluster->node_count, sizeof(uint32_t));
    for (uint32_t i = (uint32_t)cluster->node_count, end = i; i-- > 0;) {
        if (cluster->nodes[i].cpus != cluster->nodes[end - 1].cpus ||
            cluster->nodes[i].weight != cluster->nodes[end - 1].weight)
            end = i + 1;
        scenario->alike_until[i] = end;
    }
    scenario->pools = snug_allocate(cluster->partition_count + 1, sizeof(struct pool));
    for (size_t i = 0; i < cluster->partition_count; i++)
        scenario->pools[scenario->pool_count++] =
            pool_of(scenario, cluster->partitions[i].has_node);
    scenario->pools[scenario->pool_count++] = pool_of(scenario, NULL);
}

static void prepare_qos(struct scenario *scenario)
{
    const struct snug_trace_names *const names = &scenario->trace->qos;

    for (uint32_t i = 0; i < names->count; i++) {
        const struct qos *const qos = &scenario->qos[i];
        uint32_t first_alike = 0;

        while (scenario->qos[first_alike].priority != qos->priority)
            first_alike++;
        scenario->rank_count += first_alike == i;
        for (uint32_t j = 0; first_alike == i && j < names->count; j++)
            scenario->qos[j].rank += scenario->qos[j].priority > qos->priority;
        if (qos->preempts)
            scenario->qos[i].may_preempt_on =
                snug_allocate(scenario->cluster->node_count, sizeof(bool));
        if (qos->preempts && !scenario->preempts)
            scenario->preempts = snug_allocate((size_t)names->count * names->count, sizeof(bool));
        for (uint32_t j = 0; qos->preempts && j < names->count; j++)
            scenario->preempts[i * names->count + j] =
                snug_names_have(qos->preempts, names->names[j]);
    }
}

/* Where slurm.conf gives no partitions, each of the trace's has all nodes. */
static void prepare_limits(struct scenario *scenario)
{
    const struct slurm_conf *const cluster = scenario->cluster;
    const struct snug_trace *const trace = scenario->trace;
    const size_t count =
        cluster->partition_count ? cluster->partition_count : trace->partitions.count;
    struct snug_settings *const all = snug_allocate(count, sizeof(*all));
    const struct snug_settings **const own = snug_allocate(count, sizeof(struct snug_settings *));

    for (size_t i = 0; i < count; i++)
        all[i] = snug_conf_for_job(scenario->conf,
                                   cluster->partition_count ? cluster->partitions[i].name
                                                            : trace->partitions.names[i],
                                   NULL);
    scenario->limits = snug_allocate(cluster->node_count, sizeof(*scenario->limits));
    for (size_t node = 0; node < cluster->node_count; node++) {
        struct snug_node_settings settings = {&scenario->node_settings[node], own, 0};

        for (size_t i = 0; i < count; i++) {
            if (!cluster->partition_count || cluster->partitions[i].has_node[node])
                own[settings.partition_count++] = &all[i];
        }
        scenario->limits[node] = snug_node_limits(&settings, cluster->nodes[node].memory);
        for (uint32_t qos = 0; qos < trace->qos.count; qos++) {
            if (scenario->qos[qos].preempts)
                scenario->qos[qos].may_preempt_on[node] =
                    snug_may_preempt_on(&settings, trace->qos.names[qos]);
        }
    }
    free(all);
    free(own);
}

static struct job_kind *create_kind(const struct scenario *scenario,
                                    const struct snug_trace_job *record)
{
    const struct slurm_conf *const cluster = scenario->cluster;
    const char *name = scenario->trace->partitions.names[record->partition];
    const struct site_partition *partition = slurm_conf_partition(cluster, name);
    struct job_kind *const kind = snug_allocate(1, sizeof(*kind));

    for (size_t i = 0; !*name && i < cluster->partition_count; i++) {
        if (cluster->partitions[i].is_default)
            partition = &cluster->partitions[i];
    }
    kind->pool = &scenario->pools[partition ? (size_t)(partition - cluster->partitions)
                                            : cluster->partition_count];
    kind->qos = record->qos;
    kind->settings = snug_conf_for_job(scenario->conf, partition ? partition->name : name,
                                       scenario->trace->qos.names[record->qos]);
    return kind;
}

static uint32_t idle_room(const struct node_size *size, const struct snug_trace_job *record)
{
    if (!size->memory || !record->memory_per_cpu)
        return size->cores;
    return (uint32_t)snug_min64(size->cores, size->memory / record->memory_per_cpu);
}

/* 0 if the job is too large. */
static uint32_t fewest_nodes(const struct pool *pool, const struct snug_trace_job *record)
{
    uint32_t tasks = record->cpus;
    uint32_t nodes = 0;

    for (uint32_t below = UINT32_MAX;;) {
        uint32_t room = 0;
        uint32_t count = 0;

        for (uint32_t i = 0; i < pool->size_count; i++) {
            const uint32_t here = idle_room(&pool->sizes[i], record);

            if (here < below && here >= room) {
                count = pool->sizes[i].count + (here == room ? count : 0);
                room = here;
            }
        }
        if (room == 0)
            return 0;
        if ((uint64_t)room * count >= tasks)
            return nodes + snug_divide_up(tasks, room);
        nodes += count;
        tasks -= room * count;
        below = room;
    }
}

/* As a user would write it: for the commonest node size on which the job fits. */
static uint32_t fixed_ppn(const struct pool *pool, const struct snug_trace_job *record)
{
    for (uint32_t i = 0; i < pool->size_count; i++) {
        const uint32_t room = idle_room(&pool->sizes[i], record);
        const uint32_t nodes = room ? snug_divide_up(record->cpus, room) : 0;
        const uint32_t ppn = room ? snug_divide_up(record->cpus, nodes) : 0;
        uint32_t suitable = 0;

        for (uint32_t j = 0; j < pool->size_count; j++)
            suitable += idle_room(&pool->sizes[j], record) >= ppn ? pool->sizes[j].count : 0;
        if (room && suitable >= nodes)
            return ppn;
    }
    return 0;
}

static size_t kind_count(const struct snug_trace *trace)
{
    return (size_t)trace->partitions.count * trace->qos.count;
}

void scenario_prepare(struct scenario *scenario)
{
    struct snug_trace *const trace = scenario->trace;

    prepare_nodes(scenario);
    prepare_qos(scenario);
    prepare_limits(scenario);
    scenario->kinds = snug_allocate(kind_count(trace), sizeof(struct job_kind *));
    scenario->jobs = snug_allocate(trace->job_count, sizeof(*scenario->jobs));
    for (size_t i = 0; i < trace->job_count; i++) {
        const struct snug_trace_job *const record = &trace->jobs[i];
        struct job_kind **const kind =
            &scenario->kinds[record->partition * trace->qos.count + record->qos];

        if (!*kind)
            *kind = create_kind(scenario, record);

        const struct pool *const pool = (*kind)->pool;
        const uint32_t fewest = fewest_nodes(pool, record);

        if (fewest == 0) {
            snug_trace_remark(trace, SNUG_TRACE_TOO_LARGE, record->line);
            continue;
        }
        if (record->partition && pool > scenario->pools &&
            pool == &scenario->pools[scenario->pool_count - 1])
            snug_trace_remark(trace, SNUG_TRACE_UNKNOWN_PARTITION, record->line);
        scenario->jobs[scenario->job_count++] =
            (struct scenario_job){record, *kind, fewest, fixed_ppn(pool, record)};
    }
}

void scenario_release(struct scenario *scenario)
{
    for (size_t i = 0; scenario->kinds && i < kind_count(scenario->trace); i++)
        free(scenario->kinds[i]);
    for (uint32_t i = 0; i < scenario->pool_count; i++) {
        free(scenario->pools[i].has_node);
        free(scenario->pools[i].sizes);
    }
    for (uint32_t i = 0; i < SNUG_TRACE_MOST_NAMES; i++)
        free(scenario->qos[i].may_preempt_on);
    free(scenario->limits);
    free(scenario->node_settings);
    free(scenario->alike_until);
    free(scenario->pools);
    free(scenario->preempts);
    free(scenario->kinds);
    free(scenario->jobs);
}
