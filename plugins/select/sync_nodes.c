/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The nodes, partitions and switches of the model. */
#include "plugins/select/sync.h"

#include "common/cluster/hwloc_file.h"
#include "plugins/compat/topology.h"
#include "plugins/controller/policy.h"
#include "plugins/controller/preemption.h"
#include "plugins/select/bitmaps.h"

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
    if (kind == TOPOLOGY_TREE && !xstrcasestr(slurm_conf.topology_param, "dragonfly"))
        read_tree(cluster);
    cluster->has_foreign_topology = !cluster->tree;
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
        .weight = configured_weight(node),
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
    struct snug_hwloc_files files = {0};

    state.has_specialised_cores = false;
    list_for_each(part_list, add_partition, cluster);
    for (uint32_t i = 0; i < cluster->node_count; i++) {
        const node_record_t *const node = node_record_table_ptr[i];
        const struct snug_node_facts facts = facts_of_node(node);

        snug_cluster_add_node(cluster, i, node ? node->name : NULL, node ? node->real_memory : 0,
                              &facts);
        if (node && cluster->settings[i].hwloc_file)
            read_hwloc_file(cluster, i, &files);
    }
    free(files.items);
    read_topology(cluster);
    cluster->snug_preempts = snug_preempts();
    cluster->outranks = job_outranks;
    state.cluster = cluster;
    state.sched = snug_sched_create(cluster, &state.test);
    state.backfill_prefers_busy_nodes = xstrcasestr(slurm_conf.sched_params, "bf_busy_nodes");
}

void free_model_of_nodes(void)
{
    snug_sched_free(state.sched);
    snug_cluster_free(state.cluster);
    free((void *)state.tree.parents);
    state.tree = (struct snug_tree){0};
    state.sched = NULL;
    state.cluster = NULL;
}
