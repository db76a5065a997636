/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The nodes, partitions and switches of the model. */
#include "plugins/select/sync.h"

#include "common/cluster/hwloc_file.h"
#include "common/cluster/node_delays.h"
#include "plugins/compat/topology.h"
#include "plugins/controller/job_view.h"
#include "plugins/controller/policy.h"
#include "plugins/controller/preemption.h"
#include "plugins/select/bitmaps.h"
#include "plugins/select/hwloc_files.h"

/* The lowest switch above it. Slurm records a single parent, although there may be several. */
static uint32_t find_parent(const struct switch_view *switches, uint32_t count, uint32_t child)
{
    uint32_t parent = SNUG_NO_SWITCH;

    for (uint32_t i = 0; i < count; i++) {
        if (switches[i].level > switches[child].level &&
            (parent == SNUG_NO_SWITCH || switches[i].level < switches[parent].level) &&
            bit_super_set(switches[child].nodes, switches[i].nodes))
            parent = i;
    }
    return parent;
}

static void read_tree(struct snug_cluster *cluster)
{
    struct switch_view *switches = read_switches(&state.tree.count);

    if (!switches)
        return;

    uint32_t *const parents = snug_allocate(state.tree.count, sizeof(*parents));

    for (uint32_t id = 0; id < state.tree.count; id++) {
        parents[id] = find_parent(switches, state.tree.count, id);
        for (int i = 0; switches[id].level == 0 && next_node_in(switches[id].nodes, &i); i++) {
            if (cluster->nodes[i].leaf == SNUG_NO_SWITCH)
                cluster->nodes[i].leaf = id;
        }
    }
    state.tree.parents = parents;
    cluster->tree = &state.tree;
    xfree(switches);
}

static void read_topology(struct snug_cluster *cluster)
{
    const enum topology_kind kind = topology_in_use();

    if (kind == TOPOLOGY_FLAT)
        return;
    /* Then only jobs with --switches heed the tree, and those are left to Slurm. */
    if (kind == TOPOLOGY_TREE && xstrcasestr(slurm_conf.topology_param, "TopoOptional"))
        return;
    if (kind == TOPOLOGY_TREE)
        read_tree(cluster);
    cluster->is_dragonfly = cluster->tree && xstrcasestr(slurm_conf.topology_param, "dragonfly");
    state.has_foreign_topology = !cluster->tree;
}

/* `node` is NULL where the table has room for a dynamic one. */
static struct snug_node_facts facts_of_node(const node_record_t *node)
{
    if (!node)
        return (struct snug_node_facts){.idle.threads = 1, .cores_per_socket = 1, .is_down = true};
    state.has_specialised_cores |= node->node_spec_bitmap || cores_open_to_cpu_jobs(node);
    return (struct snug_node_facts){
        .idle = idle_supply(node, NULL, CR_MEMORY, (struct gres_kind){0}),
        .core_count = node->tot_cores,
        .cores_per_socket = snug_max(node->cores, 1),
        .weight = node->config_ptr->weight,
        .power = power_of(node),
        .is_down = IS_NODE_DOWN(node),
    };
}

bool read_node_again(uint32_t index)
{
    struct snug_node_facts facts = facts_of_node(node_record_table_ptr[index]);
    const struct snug_node_facts *const known = &state.cluster->nodes[index].facts;

    if (facts.core_count != known->core_count || facts.idle.threads != known->idle.threads ||
        facts.cores_per_socket != known->cores_per_socket)
        return false;
    memcpy(facts.cores_within_socket, known->cores_within_socket,
           sizeof(facts.cores_within_socket));
    snug_cluster_update_node(state.cluster, index, &facts);
    return true;
}

static uint64_t topology_digest(void)
{
    uint64_t digest = 0;

    for (int i = 0; i < node_record_count; i++) {
        const char *place =
            node_record_table_ptr[i] ? place_in_topology(node_record_table_ptr[i]) : NULL;

        for (digest = digest * 31 + 1; place && *place; place++)
            digest = digest * 31 + (unsigned char)*place;
    }
    return digest;
}

bool model_of_nodes_is_stale(void)
{
    for (uint32_t i = 0; i < state.cluster->node_count; i++) {
        if (!read_node_again(i))
            return true;
    }
    return state.cluster->tree && topology_digest() != state.topology_digest;
}

static void read_hwloc_file(struct snug_cluster *cluster, uint32_t node,
                            struct snug_hwloc_files *files)
{
    struct snug_node_facts facts = cluster->nodes[node].facts;
    struct snug_error fault;

    if (!snug_apply_hwloc_file(files, cluster->settings[node].hwloc_file, &facts, &fault))
        error("snug: HwlocFile of node %s: %s. Its cores are chosen by socket only",
              node_record_table_ptr[node]->name, fault.text);
    snug_cluster_update_node(cluster, node, &facts);
}

static int add_partition(void *item, void *cluster)
{
    const part_record_t *const partition = item;

    state.has_shared_cores |= shares_cores(partition);
    if (partition->node_bitmap)
        bits_from_bitmap(snug_cluster_add_partition(cluster, partition->name),
                         (uint32_t)node_record_count, partition->node_bitmap);
    return 0;
}

static bool job_outranks(void *unused, uint32_t preemptor_id, uint32_t victim_id)
{
    const job_record_t *const deciding = state.test.job;
    const job_record_t *const preemptor =
        deciding && deciding->job_id == preemptor_id ? deciding : find_job_record(preemptor_id);
    const job_record_t *const victim = find_job_record(victim_id);

    (void)unused;
    return preemptor && victim && outranks(preemptor, victim);
}

void build_model_of_nodes(void)
{
    struct snug_cluster *const cluster =
        snug_cluster_create(policy_in_force(), (uint32_t)node_record_count);
    struct snug_hwloc_files files = hwloc_files_so_far();

    state.has_specialised_cores = state.has_foreign_topology = state.has_shared_cores = false;
    state.nodes_have_changed = false;
    list_for_each(part_list, add_partition, cluster);
    for (uint32_t i = 0; i < cluster->node_count; i++) {
        const node_record_t *const node = node_record_table_ptr[i];
        const struct snug_node_facts facts = facts_of_node(node);

        snug_cluster_add_node(cluster, i, node ? node->name : NULL, node ? node->real_memory : 0,
                              &facts);
        if (node && cluster->settings[i].hwloc_file &&
            snug_find_hwloc_file(&files, cluster->settings[i].hwloc_file))
            read_hwloc_file(cluster, i, &files);
    }
    free(files.items);
    read_topology(cluster);
    cluster->snug_preempts = snug_preempts();
    cluster->preempts_youngest_first = preempts_youngest_first();
    cluster->least_suspension = snug_seconds_to_stop(preempt_parameters(&slurm_conf)) + 1;
    cluster->kills_over_memory = slurm_conf.job_acct_oom_kill;
    cluster->in_charge_since = state.took_over_at;
    cluster->outranks = job_outranks;
    state.cluster = cluster;
    state.backfill_prefers_busy_nodes = xstrcasestr(slurm_conf.sched_params, "bf_busy_nodes");
    state.has_soft_time_limits = xstrcasestr(slurm_conf.sched_params, "time_min_as_soft_limit");
    state.topology_digest = topology_digest();
}

static bool has_same_nodes(const struct snug_cluster *cluster, const struct snug_cluster *other)
{
    bool is_same = cluster->node_count == other->node_count;

    for (uint32_t i = 0; is_same && i < cluster->node_count; i++)
        is_same = cluster->nodes[i].facts.core_count == other->nodes[i].facts.core_count &&
                  xstrcmp(cluster->nodes[i].name, other->nodes[i].name) == 0;
    return is_same;
}

bool rebuild_model_of_nodes(void)
{
    struct snug_cluster *const before = state.cluster;
    const bool had_shared_cores = state.has_shared_cores;

    free((void *)state.tree.parents);
    state.tree = (struct snug_tree){0};
    build_model_of_nodes();

    /* Whether a job shares its cores follows from its partition, which may have changed. */
    const bool keeps_jobs =
        has_same_nodes(state.cluster, before) && !had_shared_cores && !state.has_shared_cores;

    if (keeps_jobs)
        snug_cluster_take_jobs(state.cluster, before);
    snug_cluster_free(before);
    return keeps_jobs;
}

void free_model_of_nodes(void)
{
    snug_cluster_free(state.cluster);
    free((void *)state.tree.parents);
    state.tree = (struct snug_tree){0};
    state.cluster = NULL;
}
