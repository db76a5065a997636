/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/compat/topology.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#if SLURM_SINCE(24, 5)
#include "src/interfaces/topology.h"
#endif

bool topology_has_exclusive_parts(void)
{
    int is_enabled = 0;

#if SLURM_SINCE(25, 5)
    topology_g_get(TOPO_DATA_EXCLUSIVE_TOPO, NULL, &is_enabled);
#elif SLURM_SINCE(24, 5)
    topology_g_get(TOPO_DATA_EXCLUSIVE_TOPO, &is_enabled);
#endif
    return is_enabled;
}

bool has_exclusive_topo(const job_record_t *job)
{
#if SLURM_SINCE(24, 5)
    return job->details && IS_JOB_WHOLE_TOPO(job);
#else
    (void)job;
    return false;
#endif
}

bitstr_t *whole_topo_of(const job_record_t *job)
{
    bitstr_t *const nodes = bit_copy(job->node_bitmap);

#if SLURM_SINCE(25, 5)
    topology_g_whole_topo(nodes, job->part_ptr ? job->part_ptr->topology_idx : 0);
#elif SLURM_SINCE(24, 5)
    topology_g_whole_topo(nodes);
#endif
    return nodes;
}

#if SLURM_SINCE(25, 5)

#if !SLURM_SINCE(25, 11)
#define topology_g_topoinfo_print topology_g_topology_print
#define topology_g_topoinfo_free topology_g_topology_free
#endif

bool has_own_topology(const part_record_t *partition)
{
    return partition->topology_idx != 0;
}

const char *place_in_topology(const node_record_t *node)
{
    return node->topology_str;
}

/* Not by TopologyPlugin, which a topology.yaml overrides. */
enum topology_kind topology_in_use(void)
{

    if (topology_get_plugin_id() == TOPOLOGY_PLUGIN_FLAT)
        return TOPOLOGY_FLAT;
    return topology_get_plugin_id() == TOPOLOGY_PLUGIN_TREE ? TOPOLOGY_TREE : TOPOLOGY_OTHER;
}

/* The lines of `scontrol show topology`, for xfree(). The table behind them is out of reach. */
static char *describe_switches(void)
{
    dynamic_plugin_data_t *topology = NULL;
    char *lines = NULL;

    if (topology_g_get(TOPO_DATA_TOPOLOGY_PTR, NULL, &topology) == SLURM_SUCCESS && topology) {
        topology_g_topoinfo_print(topology, NULL, NULL, &lines);
        topology_g_topoinfo_free(topology);
    }
    return lines;
}

static bool read_switch(char *line, struct switch_view *view)
{
    static const char NAME[] = "SwitchName=";
    static const char LEVEL[] = " Level=";
    char *const level = strstr(line, LEVEL);

    if (!level || strncmp(line, NAME, strlen(NAME)) != 0)
        return false;
    *level = '\0';
    view->level = (int)strtol(level + strlen(LEVEL), NULL, 10);
    view->nodes = topology_g_get_bitmap(line + strlen(NAME));
    return view->nodes != NULL;
}

struct switch_view *read_switches(uint32_t *count)
{
    char *lines = describe_switches();
    struct switch_view *switches = NULL;

    *count = 0;
    for (char *rest = lines, *line; (line = strsep(&rest, "\n")) && *line;) {
        xrecalloc(switches, *count + 1, sizeof(*switches));
        if (!read_switch(line, &switches[(*count)++])) {
            xfree(switches);
            *count = 0;
            break;
        }
    }
    xfree(lines);
    return switches;
}

#else

#if SLURM_SINCE(24, 5)
#include "src/plugins/topology/tree/switch_record.h"
#define OWNER_OF_THE_TABLE "topology_tree.so"
#elif SLURM_SINCE(23, 2)
#include "src/interfaces/topology.h"
#define OWNER_OF_THE_TABLE NULL
#else
#include "src/common/slurm_topology.h"
#define OWNER_OF_THE_TABLE NULL
#endif

bool has_own_topology(const part_record_t *partition)
{
    (void)partition;
    return false;
}

const char *place_in_topology(const node_record_t *node)
{
    (void)node;
    return NULL;
}

enum topology_kind topology_in_use(void)
{
    const char *const plugin = slurm_conf.topology_plugin;

    if (!plugin || xstrcasestr(plugin, "none") || xstrcasestr(plugin, "default"))
        return TOPOLOGY_FLAT;
    return xstrcasestr(plugin, "tree") ? TOPOLOGY_TREE : TOPOLOGY_OTHER;
}

struct switch_view *read_switches(uint32_t *count)
{
    void *const owner = dlopen(OWNER_OF_THE_TABLE, RTLD_LAZY | RTLD_NOLOAD);
    switch_record_t *const *const table = owner ? dlsym(owner, "switch_record_table") : NULL;
    const int *const length = owner ? dlsym(owner, "switch_record_cnt") : NULL;
    struct switch_view *switches = NULL;

    *count = table && *table && length ? (uint32_t)*length : 0;
    if (*count)
        switches = xcalloc(*count, sizeof(*switches));
    for (uint32_t i = 0; i < *count; i++)
        switches[i] = (struct switch_view){(*table)[i].level, (*table)[i].node_bitmap};
    if (owner)
        dlclose(owner);
    return switches;
}

#endif
