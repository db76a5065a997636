/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/bind/outer_job.h"

#include <stdio.h>
#include <string.h>

#include "common/bind/hostfile.h"

/* Scripts unset SLURM_JOB_ID to have srun start a new job. */
static bool is_in_job(const struct snug_env *env)
{
    return *snug_env_text(env, "SLURM_JOB_ID") || *snug_env_text(env, "SLURM_JOB_NODELIST");
}

static const char *join(char name[static 80], const char *start, const char *end)
{
    snprintf(name, 80, "%s%s", start, end);
    return name;
}

void snug_forget_outer_options(const struct snug_env *env)
{
    static const char *const options[] = {
        "bind",     "threads",       "hostfile",          "report", "layout",
        "patience", "jobs_per_node", "own_jobs_per_node", NULL};
    char name[80];

    for (const char *const *option = options; *option && is_in_job(env); option++) {
        env->put(env->context, join(name, "_SLURM_SPANK_OPTION_snug_snug_", *option), NULL);
        env->put(env->context, join(name, "SLURM_SPANK__SLURM_SPANK_OPTION_snug_snug_", *option),
                 NULL);
    }
}

/* For a task, Slurm starts the value with that of NAME_VERBOSE. Any other value is the user's. */
static void forget_binding(const struct snug_env *env, const char *variable)
{
    static const char *const parts[] = {"_VERBOSE", "_TYPE", "_LIST", "_PREFER", "_SORT", NULL};
    char name[80];
    const char *const verbosity = snug_env_text(env, join(name, variable, "_VERBOSE"));

    if (!*verbosity)
        return;
    if (strncmp(snug_env_text(env, variable), verbosity, strlen(verbosity)) == 0)
        env->put(env->context, variable, NULL);
    for (const char *const *part = parts; *part; part++)
        env->put(env->context, join(name, variable, *part), NULL);
}

void snug_forget_outer_placement(const struct snug_env *env)
{
    static const char *const files[] = {"SNUG_HOSTFILE", "PE_HOSTFILE", "PBS_NODEFILE", NULL};

    if (!is_in_job(env))
        return;
    forget_binding(env, "SLURM_CPU_BIND");
    forget_binding(env, "SLURM_MEM_BIND");
    for (const char *const *name = files; *name; name++) {
        if (strncmp(snug_env_text(env, *name), SNUG_HOSTFILE_START, strlen(SNUG_HOSTFILE_START)) ==
            0)
            env->put(env->context, *name, NULL);
    }
}
