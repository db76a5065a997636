/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/replay/scenario.h"

#include <string.h>

#include "common/array.h"
#include "common/layout/cores.h"
#include "common/minmax.h"
#include "common/names.h"
#include "common/request_text.h"
#include "common/sched/suspension.h"
#include "tools/snug/output.h"
#include "tools/snug/replay/request.h"

static int commonest_first(const void *first, const void *second)
{
    const struct node_size *const a = first;
    const struct node_size *const b = second;

    return a->count != b->count ? (a->count < b->count) - (a->count > b->count)
                                : (a->cores < b->cores) - (a->cores > b->cores);
}

uint32_t gpus_of(const struct site_node *node)
{
    return (uint32_t)snug_min64(snug_gpus_in(node->gres), SNUG_MOST_GPUS);
}

static bool runs_jobs(const struct site_node *node)
{
    return !node->is_out_of_service && cpus_for_jobs(node);
}

static struct pool pool_of(const struct scenario *scenario, const bool *has_node)
{
    const struct slurm_conf *const cluster = scenario->cluster;
    struct pool pool = {.nodes = snug_bits_create((uint32_t)cluster->node_count)};

    for (size_t i = 0; i < cluster->node_count; i++) {
        const struct node_size size = {
            cpus_for_jobs(&cluster->nodes[i]),
            scenario->schedules_memory ? memory_for_jobs(&cluster->nodes[i]) : 0,
            gpus_of(&cluster->nodes[i]), 0};
        uint32_t same = 0;

        if ((has_node && !has_node[i]) || !runs_jobs(&cluster->nodes[i]))
            continue;
        snug_bits_put(pool.nodes, (uint32_t)i, true);
        while (same < pool.size_count &&
               (pool.sizes[same].cores != size.cores || pool.sizes[same].memory != size.memory ||
                pool.sizes[same].gpus != size.gpus))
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

    for (size_t i = 0; i < cluster->node_count; i++) {
        if (!runs_jobs(&cluster->nodes[i]))
            continue;
        scenario->node_count++;
        scenario->all_cores += cpus_for_jobs(&cluster->nodes[i]);
        scenario->has_gpus |= gpus_of(&cluster->nodes[i]) > 0;
    }
    scenario->pools = snug_allocate(cluster->partition_count + 1, sizeof(struct pool));
    for (size_t i = 0; i < cluster->partition_count; i++) {
        scenario->pools[scenario->pool_count++] =
            pool_of(scenario, cluster->partitions[i].has_node);
        scenario->pools[i].is_exclusive =
            snug_names_have("EXCLUSIVE", cluster->partitions[i].oversubscribe);
    }
    scenario->pools[scenario->pool_count++] = pool_of(scenario, NULL);
}

static bool list_victims(struct scenario *scenario, uint32_t preemptor, struct snug_error *error)
{
    const struct snug_trace_names *const names = &scenario->trace->qos;
    const struct qos *const qos = scenario->qos;

    if (!scenario->preempts)
        scenario->preempts = snug_allocate((size_t)names->count * names->count, sizeof(bool));
    for (uint32_t victim = 0; victim < names->count; victim++) {
        const bool is_listed = snug_names_have(qos[preemptor].preempts, names->names[victim]);
        const bool outranks =
            snug_outranks((struct snug_qos){preemptor, qos[preemptor].priority},
                          (struct snug_qos){victim, qos[victim].priority}, is_listed);

        if (is_listed && !outranks && !scenario->qos_are_read)
            return snug_fail(error, "%s needs a higher priority than %s to preempt it",
                             shown(names->names[preemptor]).text, shown(names->names[victim]).text);
        scenario->preempts[preemptor * names->count + victim] = outranks;
    }
    return true;
}

/* Slurm's queue goes by priority, but puts a job before those that it may preempt. */
static bool rank_qos(struct scenario *scenario, struct snug_error *error)
{
    const uint16_t count = (uint16_t)scenario->trace->qos.count;
    struct qos *const qos = scenario->qos;
    bool is_ranked[SNUG_TRACE_MOST_NAMES] = {0};

    for (uint32_t left = count; left > 0; scenario->rank_count++) {
        const uint32_t left_before = left;

        for (uint16_t i = 0; i < count; i++) {
            bool is_next = !is_ranked[i];

            for (uint16_t j = 0; is_next && j < count; j++)
                is_next = (is_ranked[j] && qos[j].rank < scenario->rank_count) ||
                          (qos[j].priority >= qos[i].priority && !qos_preempts(scenario, i, j));
            if (is_next) {
                qos[i].rank = scenario->rank_count;
                is_ranked[i] = true;
                left--;
            }
        }
        if (left == left_before)
            return snug_fail(error, "some QOS of equal priority preempt each other in a loop");
    }
    return true;
}

/* sacct's aligned output ends a name that it has cut short with a plus. */
static const struct site_partition *partition_named(const struct slurm_conf *cluster,
                                                    const char *name)
{
    const struct site_partition *found = slurm_conf_partition(cluster, name);
    const size_t length = strcspn(name, "+");
    size_t matches = 0;

    if (found || !name[length])
        return found;
    for (size_t i = 0; i < cluster->partition_count; i++) {
        if (strncmp(cluster->partitions[i].name, name, length) == 0 && matches++ == 0)
            found = &cluster->partitions[i];
    }
    return matches == 1 ? found : NULL;
}

static struct job_kind *create_kind(const struct scenario *scenario,
                                    const struct snug_trace_job *record)
{
    const struct slurm_conf *const cluster = scenario->cluster;
    const char *name = scenario->trace->partitions.names[record->partition];
    const struct site_partition *partition = partition_named(cluster, name);
    struct job_kind *const kind = snug_allocate(1, sizeof(*kind));

    for (size_t i = 0; !*name && i < cluster->partition_count; i++) {
        if (cluster->partitions[i].is_default)
            partition = &cluster->partitions[i];
    }
    kind->pool = &scenario->pools[partition ? (size_t)(partition - cluster->partitions)
                                            : cluster->partition_count];
    kind->qos = record->qos;
    kind->partition = partition ? partition->name : name;
    return kind;
}

static size_t kind_count(const struct snug_trace *trace)
{
    return (size_t)trace->partitions.count * trace->qos.count;
}

void scenario_use_conf(struct scenario *scenario, const struct snug_conf *conf)
{
    scenario->conf = conf;
    for (size_t i = 0; i < kind_count(scenario->trace); i++) {
        struct job_kind *const kind = scenario->kinds[i];

        if (kind)
            kind->settings =
                snug_conf_for_job(conf, kind->partition, scenario->trace->qos.names[kind->qos]);
    }
}

bool scenario_prepare(struct scenario *scenario, struct snug_error *error)
{
    struct snug_trace *const trace = scenario->trace;

    for (uint32_t i = 0; i < trace->qos.count; i++) {
        if (scenario->qos[i].preempts && !list_victims(scenario, i, error))
            return false;
    }
    if (!rank_qos(scenario, error))
        return false;
    prepare_nodes(scenario);
    scenario->kinds = snug_allocate(kind_count(trace), sizeof(struct job_kind *));
    scenario->jobs = snug_allocate(trace->job_count, sizeof(*scenario->jobs));
    for (size_t i = 0; i < trace->job_count; i++) {
        struct snug_trace_job *const record = &trace->jobs[i];
        struct job_kind **const kind =
            &scenario->kinds[record->partition * trace->qos.count + record->qos];

        if (!*kind)
            *kind = create_kind(scenario, record);

        const struct pool *const pool = (*kind)->pool;
        struct scenario_job job = {.record = record,
                                   .kind = *kind,
                                   .has_whole_nodes = scenario->gives_whole_nodes ||
                                                      had_whole_nodes(record, pool)};
        const bool is_rounded = !job.has_whole_nodes && take_held_cpus(record);

        if (!find_request(&job, scenario->has_gpus)) {
            snug_trace_remark(trace, SNUG_TRACE_TOO_LARGE, record->line);
            continue;
        }
        if (record->partition && pool > scenario->pools &&
            pool == &scenario->pools[scenario->pool_count - 1])
            snug_trace_remark(trace, SNUG_TRACE_UNKNOWN_PARTITION, record->line);
        if (record->gpus && !scenario->has_gpus)
            snug_trace_remark(trace, SNUG_TRACE_GPUS_IGNORED, record->line);
        if (job.has_whole_nodes || is_rounded)
            snug_trace_remark(trace, is_rounded ? SNUG_TRACE_WHOLE_CORES : SNUG_TRACE_WHOLE_NODES,
                              record->line);
        scenario->cores_matter |= job.cpus_per_task > 1 || job.gpus_per_node;
        scenario->jobs[scenario->job_count++] = job;
    }
    scenario_use_conf(scenario, scenario->conf);
    return true;
}

void scenario_release(struct scenario *scenario)
{
    for (size_t i = 0; scenario->kinds && i < kind_count(scenario->trace); i++)
        free(scenario->kinds[i]);
    for (uint32_t i = 0; i < scenario->pool_count; i++) {
        free(scenario->pools[i].nodes);
        free(scenario->pools[i].sizes);
    }
    for (size_t i = 0; scenario->qos_are_read && i < SNUG_TRACE_MOST_NAMES; i++)
        free((void *)scenario->qos[i].preempts);
    free(scenario->pools);
    free(scenario->preempts);
    free(scenario->kinds);
    free(scenario->jobs);
}
