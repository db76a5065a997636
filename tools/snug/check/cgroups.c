/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether anything keeps a job's processes on its own cores. */
#include <limits.h>
#include <string.h>
#include <strings.h>

#include "common/names.h"
#include "tools/snug/check/audit.h"

static bool shares_nodes(const struct slurm_conf *conf)
{
    for (size_t i = 0; i < conf->partition_count; i++) {
        if (strcasecmp(conf->partitions[i].oversubscribe, "EXCLUSIVE") != 0)
            return true;
    }
    return false;
}

static bool constrains_cores(const struct slurm_conf *slurm)
{
    char path[PATH_MAX];
    struct slurm_conf cgroup;
    struct snug_error ignored;

    if (!strstr(slurm_conf_get(slurm, "TaskPlugin").value, "cgroup"))
        return false;
    path_beside(slurm->path, "cgroup.conf", path, sizeof(path));

    const bool constrains =
        slurm_conf_read(path, &cgroup, &ignored) &&
        snug_names_have("yes,up,true,1", slurm_conf_get(&cgroup, "ConstrainCores").value);

    slurm_conf_release(&cgroup);
    return constrains;
}

void check_cgroups(struct audit *audit)
{
    if (shares_nodes(&audit->slurm) && !constrains_cores(&audit->slurm))
        add_finding(audit, SEVERITY_NOTE, place_of(audit, "TaskPlugin"),
                    "Add task/cgroup to TaskPlugin, and ConstrainCores=yes to cgroup.conf.",
                    "jobs share nodes and no cgroup confines them, so an mpirun that needs more of "
                    "the machine than its job has binds ranks to other jobs' cores");
}
