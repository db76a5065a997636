/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/spank/mpirun.h"

#include "common/bind/openmpi.h"
#include "common/bind/slots.h"
#include "plugins/spank/node_options.h"

bool prepare_for_mpirun(const struct step *step, const struct snug_env *env,
                        struct snug_error *error)
{
    const struct snug_spank_settings *const settings = spank_settings();
    const bool has_rankfile = settings->hostfile == SNUG_HOSTFILE_RANKFILE &&
                              (step->info.kind == SNUG_STEP_LAUNCHER || step->host_file.allocation);

    if (has_rankfile && step->is_confined)
        snug_openmpi_show_all_cores(env);

    const bool only_own_cores = snug_openmpi_sees_only_own_cores(env, step->is_confined);

    if (!only_own_cores && snug_must_contain_mpirun(settings, &step->info))
        snug_openmpi_keep_masks(env, has_rankfile);
    if (step->info.kind == SNUG_STEP_SCRIPT) {
        snug_back_up_job_slots(env);
        snug_openmpi_allow_more_ranks(env);
    }
    return host_file_write(&step->host_file, env, only_own_cores, error);
}
