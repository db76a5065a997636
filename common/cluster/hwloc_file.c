/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/cluster/hwloc_file.h"

#include "common/bind/machine.h"
#include "common/minmax.h"
#include "common/text.h"

struct snug_hwloc_file {
    const char *path;
    uint32_t cores;
    uint32_t domain_cores[SNUG_SOCKET_LEVEL]; /* ascending; 0 where the domains differ in size */
    bool has_failed;
};

static hwloc_obj_t l3_cache_of(hwloc_obj_t core)
{
    while (core && core->type != HWLOC_OBJ_L3CACHE)
        core = core->parent;
    return core;
}

static uint32_t cores_in_each(hwloc_topology_t machine, hwloc_obj_t (*domain_of)(hwloc_obj_t core))
{
    hwloc_const_cpuset_t cpus = hwloc_topology_get_topology_cpuset(machine);
    uint32_t size = 0;

    for (hwloc_obj_t core = NULL; (core = snug_next_core(machine, cpus, core));) {
        hwloc_obj_t domain = domain_of(core);
        const uint32_t own = domain ? snug_count_cores(machine, domain->cpuset) : 0;

        if (!own || (size && own != size))
            return 0;
        size = own;
    }
    return size;
}

static bool read_file(struct snug_hwloc_file *file, struct snug_error *error)
{
    hwloc_topology_t machine = snug_load_machine_file(file->path, error);

    if (!machine)
        return false;

    const uint32_t in_cache = cores_in_each(machine, l3_cache_of);
    const uint32_t in_numa_node = cores_in_each(machine, snug_local_numa_node);

    file->cores = snug_count_cores(machine, hwloc_topology_get_topology_cpuset(machine));
    file->domain_cores[0] = snug_min(in_cache, in_numa_node);
    file->domain_cores[1] = snug_max(in_cache, in_numa_node);
    hwloc_topology_destroy(machine);
    return true;
}

bool snug_apply_hwloc_file(struct snug_hwloc_files *files, const char *path,
                           struct snug_node_facts *facts, struct snug_error *error)
{
    size_t index = 0;

    while (index < files->count && strcmp(files->items[index].path, path) != 0)
        index++;

    const bool is_new = index == files->count;

    if (is_new)
        SNUG_APPEND(*files, (struct snug_hwloc_file){.path = path});

    struct snug_hwloc_file *const file = &files->items[index];
    uint32_t outer = facts->cores_per_socket;

    if (is_new && !read_file(file, error)) {
        file->has_failed = true;
        return false;
    }
    if (file->cores != facts->core_count) {
        const bool is_known = file->has_failed;

        file->has_failed = true;
        return is_known || snug_fail(error, "%s has %u cores, but the node has %u in slurm.conf",
                                     snug_quote(path).text, file->cores, facts->core_count);
    }
    for (int from = SNUG_SOCKET_LEVEL - 1, to = from; from >= 0; from--) {
        const uint32_t size = file->domain_cores[from];

        if (size > 1 && size < outer && outer % size == 0)
            outer = facts->cores_within_socket[to--] = (uint16_t)size;
    }
    return true;
}
