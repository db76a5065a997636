/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/cons_tres.h"

#include <dlfcn.h>
#include <string.h>

#include "plugins/select/state.h"

const char *cons_tres_find_entry_points(void)
{
    const struct {
        const char *name;
        void *slot;
    } entry_points[] = {
        {"init", &state.cons_tres.init},
        {"fini", &state.cons_tres.fini},
        {"select_p_node_init", &state.cons_tres.node_init},
        {"select_p_reconfigure", &state.cons_tres.reconfigure},
        {"select_p_job_test", &state.cons_tres.job_test},
        {"select_p_job_begin", &state.cons_tres.job_begin},
        {"select_p_select_nodeinfo_set", &state.cons_tres.nodeinfo_set},
        {"select_p_job_fini", &state.cons_tres.job_fini},
        {"select_p_job_suspend", &state.cons_tres.job_suspend},
        {"select_p_job_resume", &state.cons_tres.job_resume},
        {"select_p_job_resized", &state.cons_tres.job_resized},
        {"select_p_job_expand", &state.cons_tres.job_expand},
    };

    for (size_t i = 0; i < sizeof(entry_points) / sizeof(*entry_points); i++) {
        /* The next object in this one's search order is Slurm's plugin, its first dependency. */
        void *const address = dlsym(RTLD_NEXT, entry_points[i].name);

        if (!address)
            return entry_points[i].name;
        memcpy(entry_points[i].slot, &address, sizeof(address));
    }
    return NULL;
}
