/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The model's nodes, and what snug.conf says of each. */
#include "common/cluster/cluster.h"

#include "common/cluster/node_delays.h"
#include "common/minmax.h"

struct snug_partition {
    struct snug_settings settings;
    snug_bits *nodes;
};

struct snug_cluster *snug_cluster_create(const struct snug_conf *conf, uint32_t node_count)
{
    struct snug_cluster *const cluster = snug_allocate(1, sizeof(*cluster));

    *cluster = (struct snug_cluster){
        .conf = conf,
        .node_count = node_count,
        .nodes = snug_allocate(node_count, sizeof(*cluster->nodes)),
        .settings = snug_allocate(node_count, sizeof(*cluster->settings)),
        .limits = snug_allocate(node_count, sizeof(*cluster->limits)),
        .has_caps = snug_conf_has_caps(conf),
        .has_owners = snug_conf_scopes(conf, SNUG_KEY_PREEMPTOR_QOS),
        .usage = {.nodes = snug_allocate(node_count, sizeof(*cluster->usage.nodes)),
                  .nodes_not_full = snug_bits_create(node_count),
                  .busy_cores_by_node = snug_allocate(node_count, sizeof(uint16_t))},
        .nodes_unlike_previous = snug_bits_create(node_count),
        .least_suspension = snug_seconds_to_stop(NULL) + 1,
    };
    return cluster;
}

void snug_cluster_free(struct snug_cluster *cluster)
{
    for (int state = 0; state < SNUG_JOB_STATES; state++) {
        for (size_t i = 0; i < cluster->jobs[state].count; i++)
            free(cluster->jobs[state].items[i]);
        free(cluster->jobs[state].items);
    }
    for (size_t i = 0; i < cluster->partitions.count; i++)
        free(cluster->partitions.items[i].nodes);
    for (size_t i = 0; i < cluster->preemptors.count; i++) {
        free(cluster->preemptors.items[i].qos);
        free(cluster->preemptors.items[i].allowed);
        free(cluster->preemptors.items[i].owned);
    }
    for (uint32_t i = 0; i < cluster->node_count; i++)
        free(cluster->nodes[i].name);
    free(cluster->partitions.items);
    free(cluster->preemptors.items);
    free(cluster->usage.nodes);
    free(cluster->usage.nodes_not_full);
    free(cluster->nodes_unlike_previous);
    free(cluster->usage.busy_cores_by_node);
    free(cluster->limits);
    free(cluster->settings);
    free(cluster->nodes);
    free(cluster);
}

snug_bits *snug_cluster_add_partition(struct snug_cluster *cluster, const char *name)
{
    const struct snug_partition partition = {snug_conf_for_job(cluster->conf, name, NULL),
                                             snug_bits_create(cluster->node_count)};

    SNUG_APPEND(cluster->partitions, partition);
    return partition.nodes;
}

/* Free its `partitions`. */
static struct snug_node_settings settings_on(const struct snug_cluster *cluster, uint32_t node)
{
    const struct snug_settings **const own =
        snug_allocate(cluster->partitions.count, sizeof(struct snug_settings *));
    struct snug_node_settings settings = {&cluster->settings[node], own, 0};

    for (size_t i = 0; i < cluster->partitions.count; i++) {
        if (snug_bits_has(cluster->partitions.items[i].nodes, node))
            own[settings.partition_count++] = &cluster->partitions.items[i].settings;
    }
    return settings;
}

void snug_cluster_add_node(struct snug_cluster *cluster, uint32_t node, const char *name,
                           uint64_t real_memory, const struct snug_node_facts *facts)
{
    const struct snug_node_settings settings = settings_on(cluster, node);

    cluster->settings[node] = snug_conf_for_node(cluster->conf, name);
    cluster->limits[node] = snug_node_limits(&settings, real_memory);
    cluster->nodes[node].leaf = SNUG_NO_SWITCH;
    cluster->nodes[node].name = name ? snug_duplicate(name) : NULL;
    cluster->usage.nodes[node].core_count = facts->core_count;
    cluster->cores += facts->core_count;
    cluster->most_cores = snug_max(cluster->most_cores, facts->core_count);
    cluster->most_threads = snug_max(cluster->most_threads, facts->idle.threads);
    snug_bits_put(cluster->usage.nodes_not_full, node, facts->core_count > 0);
    snug_cluster_update_node(cluster, node, facts);
    free((void *)settings.partitions);
}

static bool is_like_previous(const struct snug_cluster *cluster, uint32_t node)
{
    const struct snug_node_facts *const a = &cluster->nodes[node - 1].facts;
    const struct snug_node_facts *const b = &cluster->nodes[node].facts;

    return a->idle.cores == b->idle.cores && a->idle.threads == b->idle.threads &&
           a->idle.memory == b->idle.memory && a->weight == b->weight &&
           a->idle.gpus == b->idle.gpus && a->cores_per_socket == b->cores_per_socket &&
           !memcmp(a->cores_within_socket, b->cores_within_socket,
                   sizeof(a->cores_within_socket)) &&
           cluster->limits[node - 1].cores_per_gpu == cluster->limits[node].cores_per_gpu &&
           cluster->limits[node - 1].memory_per_gpu == cluster->limits[node].memory_per_gpu;
}

void snug_cluster_update_node(struct snug_cluster *cluster, uint32_t node,
                              const struct snug_node_facts *facts)
{
    cluster->nodes[node].facts = *facts;
    cluster->has_gpus |= facts->idle.gpus > 0;
    cluster->has_unlike_nodes |= node > 0 && !is_like_previous(cluster, node);
    cluster->keeps_cores_for_gpus |= facts->idle.gpus && cluster->limits[node].cores_per_gpu;
    cluster->keeps_memory_for_gpus |= facts->idle.gpus && cluster->limits[node].memory_per_gpu;
    cluster->lends_gpus |= facts->idle.gpus && cluster->limits[node].lends_gpus;
    cluster->knows_inner_domains |= facts->cores_within_socket[SNUG_SOCKET_LEVEL - 1] > 0;
    for (uint32_t i = snug_max(node, 1); i <= node + 1 && i < cluster->node_count; i++)
        snug_bits_put(cluster->nodes_unlike_previous, i,
                      !is_like_previous(cluster, i) ||
                          cluster->nodes[i - 1].facts.power != cluster->nodes[i].facts.power);
}

uint32_t snug_cluster_end_of_like_nodes(const struct snug_cluster *cluster,
                                        const struct snug_usage *usage, const snug_bits *nodes,
                                        uint32_t first, bool heeds_memory)
{
    const uint32_t word = first / 64;
    const snug_bits stops =
        (~nodes[word] | cluster->nodes_unlike_previous[word]) >> first % 64 >> 1;
    const uint32_t limit = stops ? first + 1 + (uint32_t)__builtin_ctzll(stops) : 64 * (word + 1);

    if (!usage)
        return limit;

    const uint16_t *const busy = usage->busy_cores_by_node;
    const struct snug_node_usage *const own = &usage->nodes[first];
    const bool only_cores_matter = !heeds_memory && !cluster->nodes[first].facts.idle.gpus;
    uint32_t end = first + 1;

    if (busy[first] == UINT16_MAX)
        return end;
    /* An array is all alike if it equals itself shifted by one. */
    if (only_cores_matter && memcmp(busy + first, busy + end, (limit - end) * sizeof(*busy)) == 0)
        return limit;
    while (end < limit && busy[end] == busy[first] &&
           (only_cores_matter ||
            (usage->nodes[end].busy_gpus == own->busy_gpus &&
             (!heeds_memory || usage->nodes[end].allocated_memory == own->allocated_memory))))
        end++;
    return end;
}

struct snug_preemptor_nodes snug_cluster_nodes_of_preemptor(struct snug_cluster *cluster,
                                                            const char *qos)
{
    for (size_t i = 0; i < cluster->preemptors.count; i++) {
        if (strcmp(cluster->preemptors.items[i].qos, qos) == 0)
            return cluster->preemptors.items[i];
    }

    const struct snug_preemptor_nodes nodes = {snug_duplicate(qos),
                                               snug_bits_create(cluster->node_count),
                                               snug_bits_create(cluster->node_count)};

    for (uint32_t node = 0; node < cluster->node_count; node++) {
        const struct snug_node_settings settings = settings_on(cluster, node);

        snug_bits_put(nodes.allowed, node, snug_may_preempt_on(&settings, qos));
        snug_bits_put(nodes.owned, node, snug_is_owner_of(&settings, qos));
        free((void *)settings.partitions);
    }
    SNUG_APPEND(cluster->preemptors, nodes);
    return nodes;
}

void snug_cluster_add_preemptor(struct snug_cluster *cluster, const char *qos,
                                snug_bits **displaceable)
{
    if (!*displaceable)
        *displaceable = snug_bits_create(cluster->node_count);
    snug_bits_or(*displaceable, snug_cluster_nodes_of_preemptor(cluster, qos).allowed,
                 cluster->node_count);
}

const snug_bits *snug_if_some_of(const struct snug_cluster *cluster, const snug_bits *displaceable,
                                 const snug_bits *nodes)
{
    for (size_t i = 0; displaceable && i < snug_bits_words(cluster->node_count); i++) {
        if (nodes[i] & ~displaceable[i])
            return snug_bits_overlap(displaceable, nodes, cluster->node_count) ? displaceable
                                                                               : NULL;
    }
    return NULL;
}

bool snug_cluster_may_have_cpus(const struct snug_cluster *cluster, const struct snug_usage *usage,
                                uint64_t cpus, uint64_t more_cores)
{
    return usage->sharing_jobs ||
           (snug_left(cluster->cores, usage->busy_cores) + more_cores) * cluster->most_threads >=
               cpus;
}

bool snug_cluster_runs_a_job_on(const struct snug_cluster *cluster, const snug_bits *nodes)
{
    for (uint32_t node = 0; snug_bits_next(nodes, cluster->node_count, &node); node++) {
        if (cluster->usage.nodes[node].running_jobs)
            return true;
    }
    return false;
}

uint32_t snug_stranded_gpus(const struct snug_cluster *cluster, uint32_t node)
{
    struct snug_supply supply = cluster->nodes[node].facts.idle;
    const struct snug_node_usage *const usage = &cluster->usage.nodes[node];

    supply.cores = (uint32_t)snug_left(supply.cores, usage->busy_cores);
    supply.memory = snug_left(supply.memory, usage->allocated_memory);
    supply.gpus = (uint32_t)snug_left(supply.gpus, usage->busy_gpus);
    return snug_gpus_stranded_in(&supply);
}

struct snug_suspended_load snug_suspended_load(const struct snug_cluster *cluster, uint32_t node)
{
    struct snug_suspended_load load = {0};

    for (const struct snug_alloc *alloc = cluster->nodes[node].allocs; alloc; alloc = alloc->next) {
        if (alloc->job->state == SNUG_JOB_SUSPENDED) {
            load.jobs++;
            load.memory += alloc->budgeted_memory;
        }
    }
    return load;
}

uint64_t snug_idle_cores_kept(const struct snug_cluster *cluster)
{
    if (!cluster->jobs[SNUG_JOB_SUSPENDED].count)
        return 0;

    snug_bits *const cores = snug_bits_create(cluster->most_cores);
    uint64_t idle = 0;

    for (const struct snug_cluster_node *node = cluster->nodes;
         node < cluster->nodes + cluster->node_count; node++) {
        const struct snug_node_usage *const usage = &cluster->usage.nodes[node - cluster->nodes];
        const uint32_t count = node->facts.core_count;

        if (!usage->jobs_needing_core_maps)
            continue;
        snug_bits_fill(cores, count, false);
        for (const struct snug_alloc *alloc = node->allocs; alloc; alloc = alloc->next) {
            if (alloc->job->state == SNUG_JOB_RUNNING || snug_awaits_resume(alloc->job))
                snug_bits_or(cores, alloc->core_map, count);
        }
        idle += snug_left(snug_bits_count(cores, count), usage->busy_cores);
    }
    free(cores);
    return idle;
}
