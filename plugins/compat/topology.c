/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/compat/topology.h"

#include <dlfcn.h>

#if SLURM_SINCE(23, 11)
#include "src/plugins/topology/tree/switch_record.h"
#define OWNER_OF_THE_TABLE "topology_tree.so"
#elif SLURM_SINCE(23, 2)
#include "src/interfaces/topology.h"
#define OWNER_OF_THE_TABLE NULL
#else
#include "src/common/slurm_topology.h"
#define OWNER_OF_THE_TABLE NULL
#endif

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
