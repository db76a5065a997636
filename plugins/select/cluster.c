/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/cluster.h"

#include "plugins/compat/topology.h"
#include "plugins/controller/node_view.h"
#include "plugins/controller/policy.h"

static struct cluster cluster;
static struct snug_tree tree;
static uint32_t *parents;

/* The lowest switch above this one. Slurm records a single parent, although there may be several.
 */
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

static void read_tree(void)
{
    struct switch_view *switches = read_switches(&tree.count);

    if (!switches)
        return;
    tree.parents = parents = xcalloc(tree.count, sizeof(*parents));
    for (uint32_t id = 0; id < tree.count; id++) {
        parents[id] = find_parent(switches, tree.count, id);
        for (int i = 0; switches[id].level == 0 && next_node_in(switches[id].nodes, &i); i++) {
            if (cluster.leaves[i] == SNUG_NO_SWITCH)
                cluster.leaves[i] = id;
        }
    }
    cluster.tree = &tree;
    xfree(switches);
}

static void read_topology(void)
{
    const enum topology_kind kind = topology_in_use();

    if (kind == TOPOLOGY_FLAT)
        return;
    /* Then only jobs with --switches heed the tree, and those are left to Slurm. */
    if (kind == TOPOLOGY_TREE && xstrcasestr(slurm_conf.topology_param, "TopoOptional"))
        return;
    if (kind == TOPOLOGY_TREE && !xstrcasestr(slurm_conf.topology_param, "dragonfly"))
        read_tree();
    cluster.has_foreign_topology = !cluster.tree;
}

const struct cluster *cluster_get(void)
{
    if (cluster.settings)
        return &cluster;
    cluster.has_caps = snug_conf_has_caps(policy_in_force());
    cluster.settings = xcalloc(node_record_count + 1, sizeof(*cluster.settings));
    cluster.leaves = xcalloc(node_record_count + 1, sizeof(*cluster.leaves));
    for (int i = 0; i < node_record_count; i++) {
        const node_record_t *const node = node_record_table_ptr[i];

        cluster.settings[i] = snug_conf_for_node(policy_in_force(), node ? node->name : NULL);
        cluster.leaves[i] = SNUG_NO_SWITCH;
    }
    read_topology();
    return &cluster;
}

void cluster_forget(void)
{
    xfree(cluster.settings);
    xfree(cluster.leaves);
    xfree(parents);
    cluster = (struct cluster){0};
}
