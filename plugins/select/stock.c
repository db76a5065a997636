/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/stock.h"

#include <dlfcn.h>
#include <string.h>

struct stock stock;

const char *stock_find_entry_points(void)
{
    const struct {
        const char *name;
        void *slot;
    } entry_points[] = {
        {"init", &stock.init},
        {"fini", &stock.fini},
        {"select_p_node_init", &stock.node_init},
        {"select_p_reconfigure", &stock.reconfigure},
        {"select_p_job_test", &stock.job_test},
        {"select_p_job_begin", &stock.job_begin},
        {"select_p_select_nodeinfo_set", &stock.nodeinfo_set},
        {"select_p_job_fini", &stock.job_fini},
        {"select_p_job_suspend", &stock.job_suspend},
        {"select_p_job_resume", &stock.job_resume},
        {"select_p_job_resized", &stock.job_resized},
        {"select_p_job_expand", &stock.job_expand},
    };

    for (size_t i = 0; i < sizeof(entry_points) / sizeof(*entry_points); i++) {
        /* The next object in this one's search order is the stock plugin, its first dependency. */
        void *const address = dlsym(RTLD_NEXT, entry_points[i].name);

        if (!address)
            return entry_points[i].name;
        memcpy(entry_points[i].slot, &address, sizeof(address));
    }
    return NULL;
}
