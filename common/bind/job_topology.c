/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/bind/job_topology.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/bind/sets.h"

static const char file_variable[] = "HWLOC_XMLFILE";
/* Without it, hwloc takes the file for another machine's and only pretends to bind. */
static const char binding_variable[] = "HWLOC_THISSYSTEM";

static bool load_restricted(hwloc_topology_t machine, hwloc_const_cpuset_t cpus)
{
    /* The first visits other jobs' CPUs. The others start GPU drivers or look for displays. */
    static const char *const skipped[] = {"x86",  "cuda",      "nvml", "opencl",
                                          "rsmi", "levelzero", "gl",   NULL};

    for (const char *const *name = skipped; *name; name++)
        hwloc_topology_set_components(machine, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, *name);
    hwloc_topology_set_io_types_filter(machine, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
    /* Marking the other CPUs as disallowed would not do: hwloc widens a mask of all the rest. */
    return hwloc_topology_load(machine) == 0 &&
           hwloc_topology_restrict(machine, cpus,
                                   HWLOC_RESTRICT_FLAG_REMOVE_CPULESS |
                                       HWLOC_RESTRICT_FLAG_ADAPT_IO) == 0;
}

/*
 * Open MPI 4 takes hosts with the same architecture and equally many cores for alike, and applies
 * the CPU numbers of one to the other.
 */
static bool add_cpus_to_architecture(hwloc_topology_t machine, hwloc_const_cpuset_t cpus)
{
    hwloc_obj_t root = hwloc_get_root_obj(machine);

    for (unsigned i = 0; i < root->infos_count; i++) {
        char *value;

        if (strcmp(root->infos[i].name, "Architecture") != 0)
            continue;
        if (asprintf(&value, "%s/%s", root->infos[i].value, snug_format_set(cpus).text) < 0)
            return false;
        free(root->infos[i].value);
        root->infos[i].value = value;
    }
    return true;
}

bool snug_write_job_topology(FILE *stream, hwloc_const_cpuset_t cpus, bool is_remote,
                             struct snug_error *error)
{
    hwloc_topology_t machine;
    char *xml;
    int size;

    if (hwloc_topology_init(&machine) != 0)
        return snug_fail(error, "hwloc cannot start: %s", strerror(errno));

    /* Some MPI libraries carry hwloc 1, which fails on the newer format. */
    const bool is_exported =
        load_restricted(machine, cpus) && (!is_remote || add_cpus_to_architecture(machine, cpus)) &&
        hwloc_topology_export_xmlbuffer(machine, &xml, &size, HWLOC_TOPOLOGY_EXPORT_XML_FLAG_V1) ==
            0;

    if (is_exported) {
        fputs(xml, stream);
        hwloc_free_xmlbuffer(machine, xml);
    } else {
        snug_fail(error, "hwloc cannot describe the job's CPUs: %s", strerror(errno));
    }
    hwloc_topology_destroy(machine);
    return is_exported;
}

bool snug_has_own_topology(const struct snug_env *env)
{
    return *snug_env_text(env, file_variable) || *snug_env_text(env, binding_variable) ||
           *snug_env_text(env, "HWLOC_SYNTHETIC") || *snug_env_text(env, "HWLOC_FSROOT") ||
           *snug_env_text(env, "HWLOC_ALLOW");
}

void snug_offer_job_topology(const struct snug_env *env, const char *path)
{
    env->put(env->context, file_variable, path);
    env->put(env->context, binding_variable, "1");
}

const char *snug_offered_job_topology(const struct snug_env *env)
{
    const char *const path = snug_env_text(env, file_variable);

    return strncmp(path, SNUG_TOPOLOGY_START, strlen(SNUG_TOPOLOGY_START)) == 0 ? path : NULL;
}

void snug_withdraw_job_topology(const struct snug_env *env)
{
    if (!snug_offered_job_topology(env))
        return;
    env->put(env->context, file_variable, NULL);
    env->put(env->context, binding_variable, NULL);
}
