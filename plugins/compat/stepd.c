/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/compat/stepd.h"

#include <dlfcn.h>
#include <string.h>

#include "config.h"
#include "src/common/xmalloc.h"
#include "src/slurmd/slurmd/slurmd.h"

#include "common/bind/sets.h"
#include "plugins/compat/job_hosts.h"

/*
 * Clients load this plugin too and lack these symbols, so each is looked up when it is needed.
 * Slurm's numbering changes with the release and with slurm.conf, so it is not imitated.
 */
hwloc_cpuset_t stepd_cpus_of_cores(const char *cores, struct snug_error *error)
{
    int (*const translate)(const char *, char **) = dlsym(RTLD_DEFAULT, "xcpuinfo_abs_to_mac");
    char *list = NULL;

    if (!translate) {
        snug_fail(error, "this slurmstepd does not export xcpuinfo_abs_to_mac");
        return NULL;
    }
    if (translate(cores, &list) != SLURM_SUCCESS || !list) {
        snug_fail(error, "Slurm cannot map its cores %.200s to this host's CPUs", cores);
        return NULL;
    }

    hwloc_cpuset_t cpus = snug_parse_set(list, error);

    xfree(list);
    return cpus;
}

/* Slurm loads a SPANK plugin of another patch release, where this structure may differ. */
static const slurmd_conf_t *node_conf(spank_t spank)
{
    slurmd_conf_t *const *const node = dlsym(RTLD_DEFAULT, "conf");
    const char *version = "";

    spank_get_item(spank, S_SLURM_VERSION, &version);
    return node && strcmp(version, SLURM_VERSION_STRING) == 0 ? *node : NULL;
}

bool stepd_has_more_cpus_than_hardware(spank_t spank)
{
    const slurmd_conf_t *const node = node_conf(spank);

    return node && node->sockets * node->cores * node->threads > node->block_map_size;
}

const char *stepd_spool_directory(spank_t spank)
{
    const slurmd_conf_t *const node = node_conf(spank);

    return node ? node->spooldir : NULL;
}

uid_t stepd_slurm_user(void)
{
    const slurm_conf_t *const cluster = dlsym(RTLD_DEFAULT, "slurm_conf");

    return cluster ? cluster->slurm_user_id : 0;
}

bool stepd_confines_cores(void)
{
    const slurm_conf_t *const cluster = dlsym(RTLD_DEFAULT, "slurm_conf");
    void *(*const list_cgroup_conf)(void) = dlsym(RTLD_DEFAULT, "cgroup_get_conf_list");

    if (!cluster || !list_cgroup_conf || !uses_task_cgroup(cluster))
        return false;

    void *const settings = list_cgroup_conf();
    const bool confines = constrains_cores(settings);

    if (settings)
        slurm_list_destroy(settings);
    return confines;
}

/* slurmstepd keeps this for its accounting plugins, even if it has none. */
suspension_test *stepd_suspension_test(void)
{
    return dlsym(RTLD_DEFAULT, "acct_gather_suspend_test");
}
