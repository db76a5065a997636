/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/replay/scenario.h"

#include <string.h>

#include "common/array.h"
#include "common/cluster/suspension.h"
#include "common/minmax.h"
#include "common/names.h"
#include "common/place/cores.h"
#include "common/request_text.h"
#include "tools/snug/output.h"
#include "tools/snug/replay/request.h"

/* Sites set ResumeTimeout far above the time that a boot takes. */
enum { LONGEST_ASSUMED_BOOT = 180 };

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

bool runs_jobs(const struct scenario *scenario, size_t node)
{
    const struct site_node *const site = &scenario->cluster->nodes[node];

    return !site->is_out_of_service && cpus_for_jobs(site) && !is_off_the_tree(scenario, node);
}

static struct pool pool_of(const struct scenario *scenario, const bool *has_node)
{
    const struct slurm_conf *const cluster = scenario->cluster;
    struct pool pool = {.nodes = snug_bits_create((uint32_t)cluster->node_count)};

    for (size_t i = 0; i < cluster->node_count; i++) {
        const struct site_node *const node = &cluster->nodes[i];
        const struct node_size size = {
            .cores = cpus_for_jobs(node),
            .memory = scenario->schedules_memory ? memory_for_jobs(node) : 0,
            .gpus = gpus_of(node),
            .charged_together = scenario->bills_by_thread ? 1 : threads_of_core(node),
        };
        uint32_t same = 0;

        if ((has_node && !has_node[i]) || !runs_jobs(scenario, i))
            continue;
        snug_bits_put(pool.nodes, (uint32_t)i, true);
        while (same < pool.size_count &&
               (pool.sizes[same].cores != size.cores || pool.sizes[same].memory != size.memory ||
                pool.sizes[same].gpus != size.gpus ||
                pool.sizes[same].charged_together != size.charged_together))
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

static void find_islands(struct scenario *scenario)
{
    const uint32_t count = (uint32_t)scenario->cluster->node_count;
    uint32_t *const island_of = snug_allocate(count, sizeof(*island_of));
    uint32_t *const by_top = snug_allocate(scenario->switches.tree.count, sizeof(*by_top));
    bool *const has_node = snug_allocate(count, sizeof(bool));
    uint32_t islands = 0;

    /* They are numbered from 1 here. */
    for (uint32_t node = 0; node < count; node++) {
        if (runs_jobs(scenario, node)) {
            uint32_t *const own = &by_top[top_switch_of(&scenario->switches, node)];

            island_of[node] = *own = *own ? *own : ++islands;
        }
    }
    scenario->island_count = islands = islands > 1 ? islands : 0;
    scenario->islands = snug_allocate((size_t)scenario->pool_count * islands, sizeof(struct pool));
    for (uint32_t i = 0; islands && i < scenario->pool_count * islands; i++) {
        for (uint32_t node = 0; node < count; node++)
            has_node[node] = island_of[node] == i % islands + 1 &&
                             snug_bits_has(scenario->pools[i / islands].nodes, node);
        scenario->islands[i] = pool_of(scenario, has_node);
    }
    free(has_node);
    free(by_top);
    free(island_of);
}

static void prepare_nodes(struct scenario *scenario)
{
    const struct slurm_conf *const cluster = scenario->cluster;

    for (size_t i = 0; i < cluster->node_count; i++) {
        if (!runs_jobs(scenario, i))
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
    if (scenario->switches.orders_nodes)
        find_islands(scenario);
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

bool scenario_read_site(struct scenario *scenario, uint32_t boot_time, struct snug_error *error)
{
    const char *const consumables = slurm_conf_get(scenario->cluster, "SelectTypeParameters").value;

    if (!power_saving_read(scenario->cluster, &scenario->saving, error) ||
        !site_switches_read(scenario->cluster, &scenario->switches, error))
        return false;
    scenario->bills_by_thread = strcasestr(consumables, "CR_CPU");
    scenario->boot_time = boot_time == SNUG_UNLIMITED
                              ? snug_min(scenario->saving.resume_timeout, LONGEST_ASSUMED_BOOT)
                              : boot_time;
    return true;
}

/* A job cannot span islands, so it is as on the one where it needs the fewest nodes. */
static bool find_request_in(const struct scenario *scenario, struct scenario_job *job)
{
    const struct scenario_job asked = *job;
    bool fits = false;

    if (!scenario->island_count)
        return find_request(job, scenario->has_gpus, scenario->assumes_mpi);
    for (uint32_t i = 0; i < scenario->island_count; i++) {
        const struct job_kind kind = {.pool = &islands_of(scenario, asked.kind->pool)[i]};
        struct scenario_job there = asked;

        there.kind = &kind;
        if (find_request(&there, scenario->has_gpus, scenario->assumes_mpi) &&
            (!fits || there.fewest < job->fewest)) {
            there.kind = asked.kind;
            *job = there;
            fits = true;
        }
    }
    return fits;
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

        if (!find_request_in(scenario, &job)) {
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

static void free_pools(struct pool *pools, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        free(pools[i].nodes);
        free(pools[i].sizes);
    }
    free(pools);
}

void scenario_release(struct scenario *scenario)
{
    for (size_t i = 0; scenario->kinds && i < kind_count(scenario->trace); i++)
        free(scenario->kinds[i]);
    free_pools(scenario->pools, scenario->pool_count);
    free_pools(scenario->islands, scenario->pool_count * scenario->island_count);
    for (size_t i = 0; scenario->qos_are_read && i < SNUG_TRACE_MOST_NAMES; i++)
        free((void *)scenario->qos[i].preempts);
    power_saving_release(&scenario->saving);
    site_switches_release(&scenario->switches);
    free(scenario->preempts);
    free(scenario->kinds);
    free(scenario->jobs);
}
