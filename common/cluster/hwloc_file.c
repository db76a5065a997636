/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/cluster/hwloc_file.h"

#include "common/bind/machine.h"
#include "common/minmax.h"
#include "common/text.h"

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

struct snug_hwloc_file snug_read_hwloc_file(const char *path)
{
    struct snug_hwloc_file file = {.path = path};
    hwloc_topology_t machine = snug_load_machine_file(path, &file.fault);

    if (!machine)
        return file;

    const uint32_t in_cache = cores_in_each(machine, l3_cache_of);
    const uint32_t in_numa_node = cores_in_each(machine, snug_local_numa_node);

    file.cores = snug_count_cores(machine, hwloc_topology_get_topology_cpuset(machine));
    file.domain_cores[0] = snug_min(in_cache, in_numa_node);
    file.domain_cores[1] = snug_max(in_cache, in_numa_node);
    hwloc_topology_destroy(machine);
    return file;
}

struct snug_hwloc_file *snug_find_hwloc_file(const struct snug_hwloc_files *files, const char *path)
{
    for (size_t i = 0; i < files->count; i++) {
        if (strcmp(files->items[i].path, path) == 0)
            return &files->items[i];
    }
    return NULL;
}

bool snug_apply_hwloc_file(struct snug_hwloc_files *files, const char *path,
                           struct snug_node_facts *facts, struct snug_error *error)
{
    if (!snug_find_hwloc_file(files, path))
        SNUG_APPEND(*files, snug_read_hwloc_file(path));

    struct snug_hwloc_file *const file = snug_find_hwloc_file(files, path);
    uint32_t outer = facts->cores_per_socket;

    if (file->cores != facts->core_count) {
        const bool is_known = file->has_failed;

        file->has_failed = true;
        if (!file->cores)
            return is_known || snug_fail(error, "%s", file->fault.text);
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
