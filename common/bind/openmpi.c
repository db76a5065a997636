/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/bind/openmpi.h"

#include <string.h>

static const char view[] = "HWLOC_ALLOW";
static const char view_marker[] = "SLURM_SNUG_SET_VIEW";
static const char policy_until_version_4[] = "OMPI_MCA_hwloc_base_binding_policy";
static const char policy_from_version_5[] = "PRTE_MCA_hwloc_default_binding_policy";
static const char policy_marker[] = "SLURM_SNUG_SET_POLICY";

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

void snug_openmpi_unset_defaults(const struct snug_env *env)
{
    snug_env_unset_default(env, view_marker, view);
    snug_env_unset_default(env, policy_marker, policy_until_version_4);
    snug_env_unset_default(env, policy_marker, policy_from_version_5);
    env->put(env->context, view_marker, NULL);
    env->put(env->context, policy_marker, NULL);
}
