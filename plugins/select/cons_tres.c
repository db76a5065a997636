/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/cons_tres.h"

#include <dlfcn.h>
#include <string.h>

const char *cons_tres_find_entry_points(struct cons_tres *cons_tres)
{
    const struct {
        const char *name;
        void *slot;
    } entry_points[] = {
        {"init", &cons_tres->init},
        {"fini", &cons_tres->fini},
        {"select_p_node_init", &cons_tres->node_init},
        {"select_p_reconfigure", &cons_tres->reconfigure},
        {"select_p_job_test", &cons_tres->job_test},
        {"select_p_job_begin", &cons_tres->job_begin},
        {"select_p_select_nodeinfo_set", &cons_tres->nodeinfo_set},
        {"select_p_job_fini", &cons_tres->job_fini},
        {"select_p_job_suspend", &cons_tres->job_suspend},
        {"select_p_job_resume", &cons_tres->job_resume},
        {"select_p_job_resized", &cons_tres->job_resized},
        {"select_p_job_expand", &cons_tres->job_expand},
        {"select_p_job_mem_reduce", &cons_tres->job_mem_reduce},
    };

    for (size_t i = 0; i < sizeof(entry_points) / sizeof(*entry_points); i++) {
        /* The next object in this one's search order is Slurm's plugin, its first dependency. */
        void *const address = dlsym(RTLD_NEXT, entry_points[i].name);

        if (!address && entry_points[i].slot != (void *)&cons_tres->job_mem_reduce)
            return entry_points[i].name;
        memcpy(entry_points[i].slot, &address, sizeof(address));
    }
    return NULL;
}
