/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/spank/mpirun.h"

#include <stdio.h>
#include <unistd.h>

#include "common/bind/job_topology.h"
#include "common/bind/machine.h"
#include "common/bind/mpirun_options.h"
#include "common/bind/openmpi.h"
#include "common/bind/slots.h"
#include "plugins/spank/command_text.h"
#include "plugins/spank/node_options.h"

static bool fill(FILE *stream, const void *context, struct snug_error *error)
{
    const struct snug_step *const info = context;

    return snug_write_job_topology(stream, info->cpus, info->kind == SNUG_STEP_LAUNCHER, error);
}

static bool contain(const struct step *step, const struct snug_env *env, uint32_t options,
                    uint32_t *defaults, struct snug_error *reason)
{
    uint32_t with_topology = *defaults;

    if (snug_has_own_topology(env))
        return snug_fail(reason, "the job has an HWLOC_ variable of its own");
    if (!snug_mpirun_fits(&step->info, options, &with_topology, reason) ||
        !step_file_write(&step->topology_file, fill, &step->info, reason))
        return false;
    snug_offer_job_topology(env, step->topology_file.path);
    *defaults = with_topology;
    return true;
}

static uint32_t cores_of(const struct snug_step *info)
{
    return info->cpus ? snug_count_cores(info->machine, info->cpus) : info->slurm_cores;
}

bool prepare_for_mpirun(const struct step *step, const struct snug_env *env, const char *command,
                        struct snug_error *reason)
{
    const enum snug_step_kind kind = step->info.kind;
    const bool has_rankfile = spank_settings()->hostfile == SNUG_HOSTFILE_RANKFILE &&
                              (kind == SNUG_STEP_LAUNCHER || step->host_file.allocation);
    /* Most steps are no more than a program, and their launch must stay quick. */
    const bool may_start_ranks = kind != SNUG_STEP_TASKS || step->info.user_options.has_terminal ||
                                 snug_names_mpirun(command);
    uint32_t defaults = has_rankfile && step->is_confined ? SNUG_OPENMPI_ALL_CORES : 0;
    uint32_t options = snug_noted_mpirun_options(env);
    bool is_contained = true;

    snug_openmpi_unset_defaults(env);
    if (kind != SNUG_STEP_LAUNCHER)
        options = may_start_ranks ? snug_read_mpirun_options(command, env) : 0;
    if (has_rankfile)
        options |= SNUG_MPIRUN_NAMES_HARDWARE;
    if (kind == SNUG_STEP_SCRIPT) {
        snug_back_up_job_slots(env);
        defaults |= snug_openmpi_slot_defaults(env, options, cores_of(&step->info));
    }
    if (may_start_ranks && *step->topology_file.path)
        is_contained = contain(step, env, options, &defaults, reason);
    snug_openmpi_set_defaults(env, defaults);
    return is_contained || (kind != SNUG_STEP_LAUNCHER && !(options & SNUG_MPIRUN_SEEN));
}

void pass_on_mpirun_options(void)
{
    const char *const parent = command_text_of_process(getppid());

    if (snug_names_mpirun(parent))
        snug_note_mpirun_options(&snug_process_env,
                                 snug_read_mpirun_options(parent, &snug_process_env));
}
