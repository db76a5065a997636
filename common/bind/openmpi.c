/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/bind/openmpi.h"

#include <string.h>

#include "common/text.h"

static const char view[] = "HWLOC_ALLOW";
static const char view_marker[] = "SLURM_SNUG_SET_VIEW";
static const char policy_until_version_4[] = "OMPI_MCA_hwloc_base_binding_policy";
static const char policy_from_version_5[] = "PRTE_MCA_hwloc_default_binding_policy";
static const char policy_marker[] = "SLURM_SNUG_SET_POLICY";
static const char more_ranks_until_version_4[] = "OMPI_MCA_rmaps_base_oversubscribe";
static const char more_ranks_marker_4[] = "SLURM_SNUG_SET_OVERSUBSCRIBE";
static const char more_ranks_from_version_5[] = "PRTE_MCA_rmaps_default_mapping_policy";
static const char more_ranks_marker_5[] = "SLURM_SNUG_SET_MAPPING";
static const char *const agents[] = {"OMPI_MCA_orte_fork_agent", "PRTE_MCA_odls_base_exec_agent",
                                     NULL};

/*
 * Open MPI splits an agent at blanks, and may pass it to ssh in double quotes. So the commands are
 * spelled for printf, with tabs around. With -p bash reads no BASH_ENV. Unlike dash, it passes
 * exported functions on.
 */
#define AGENT_START "/bin/bash -pc .\t<(printf\t'"

bool snug_openmpi_sees_only_own_cores(const struct snug_env *env, bool is_confined)
{
    return is_confined && strcmp(snug_env_text(env, view), "all") != 0;
}

void snug_openmpi_show_all_cores(const struct snug_env *env)
{
    if (!*snug_env_text(env, view))
        snug_env_set_default(env, view_marker, view, "all");
}

void snug_openmpi_keep_masks(const struct snug_env *env, bool has_rankfile)
{
    if (*snug_env_text(env, policy_until_version_4) || *snug_env_text(env, policy_from_version_5))
        return;
    snug_env_set_default(env, policy_marker, policy_until_version_4, "none");
    /* From version 5 on, this policy would win over the rankfile. */
    if (!has_rankfile)
        snug_env_set_default(env, policy_marker, policy_from_version_5, "none");
}

void snug_openmpi_allow_more_ranks(const struct snug_env *env)
{
    if (snug_env_number(env, "SLURM_TASKS_PER_NODE") != 1 ||
        snug_env_number(env, "SLURM_JOB_CPUS_PER_NODE") < 2)
        return;
    if (!*snug_env_text(env, more_ranks_until_version_4))
        snug_env_set_default(env, more_ranks_marker_4, more_ranks_until_version_4, "1");
    if (!*snug_env_text(env, more_ranks_from_version_5))
        snug_env_set_default(env, more_ranks_marker_5, more_ranks_from_version_5, ":oversubscribe");
}

static void add_for_printf(struct snug_text *text, const char *commands)
{
    for (; *commands; commands++)
        snug_text_add(text, strchr(" \"'$%\\`!", *commands) ? "\\%03o" : "%c", *commands);
}

void snug_openmpi_prepare_ranks(const struct snug_env *env, const char *program,
                                const char *argument)
{
    /* mpirun also looks for a rank's program in its --path, and in the working directory. */
    static const char start_rank[] = "hash -p \"$(PATH=${OMPI_exec_path:+$OMPI_exec_path:}$PATH:. "
                                     "type -P -- \"$0\")\" -- \"$0\";"
                                     "exec -- \"$0\" \"$@\"";
    char buffer[4096];
    struct snug_text agent = snug_text_over(buffer, sizeof(buffer));

    snug_text_add(&agent, AGENT_START);
    add_for_printf(&agent, "eval \"$('");
    add_for_printf(&agent, program);
    add_for_printf(&agent, "' ");
    add_for_printf(&agent, argument);
    add_for_printf(&agent, " 2>/dev/null)\";");
    add_for_printf(&agent, start_rank);
    snug_text_add(&agent, "')");
    if (agent.truncated || strchr(program, '\''))
        return;
    for (const char *const *name = agents; *name; name++) {
        if (!env->get(env->context, *name))
            env->put(env->context, *name, buffer);
    }
}

void snug_openmpi_unset_defaults(const struct snug_env *env)
{
    for (const char *const *name = agents; *name; name++) {
        if (strncmp(snug_env_text(env, *name), AGENT_START, strlen(AGENT_START)) == 0)
            env->put(env->context, *name, NULL);
    }
    snug_env_unset_default(env, more_ranks_marker_4, more_ranks_until_version_4);
    snug_env_unset_default(env, more_ranks_marker_5, more_ranks_from_version_5);
    env->put(env->context, more_ranks_marker_4, NULL);
    env->put(env->context, more_ranks_marker_5, NULL);
    snug_env_unset_default(env, view_marker, view);
    snug_env_unset_default(env, policy_marker, policy_until_version_4);
    snug_env_unset_default(env, policy_marker, policy_from_version_5);
    env->put(env->context, view_marker, NULL);
    env->put(env->context, policy_marker, NULL);
}
