/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/bind/openmpi.h"

#include <string.h>
#include <sys/param.h>

#include "common/bind/job_topology.h"
#include "common/bind/machine.h"
#include "common/bind/mpirun_options.h"

/* Slurm passes on a variable that starts with SLURM_, whatever --export says. */
static const char marker[] = "SLURM_SNUG_SET_MPIRUN";
static const char options_note[] = "SLURM_SNUG_MPIRUN_OPTIONS";

/* OMPI_MCA_ is for Open MPI until version 4, and PRTE_MCA_ from version 5. */
static const struct {
    uint32_t part_of;
    const char *name;
    const char *value;
} variables[] = {
    {SNUG_OPENMPI_ALL_CORES, "HWLOC_ALLOW", "all"},
    {SNUG_OPENMPI_SLOT_PER_CPU, "OMPI_MCA_ras_slurm_use_entire_allocation", "1"},
    {SNUG_OPENMPI_SLOT_PER_CPU, "PRTE_MCA_ras_slurm_use_entire_allocation", "1"},
    {SNUG_OPENMPI_SHARE_CORES, "PRTE_MCA_hwloc_default_binding_policy", ":overload-allowed"},
    {SNUG_OPENMPI_MORE_RANKS, "OMPI_MCA_rmaps_base_oversubscribe", "1"},
    {SNUG_OPENMPI_MORE_RANKS, "PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"},
    {SNUG_OPENMPI_RANK_PER_THREAD, "OMPI_MCA_hwloc_base_use_hwthreads_as_cpus", "1"},
    {SNUG_OPENMPI_RANK_PER_THREAD, "PRTE_MCA_rmaps_default_mapping_policy", ":hwtcpus"},
};

enum { VARIABLES = sizeof(variables) / sizeof(variables[0]) };

/* The marker has a bit for each row that was set. */
void snug_openmpi_set_defaults(const struct snug_env *env, uint32_t defaults)
{
    uint32_t rows = 0;

    for (uint32_t row = 0; row < VARIABLES; row++) {
        if (!(defaults & variables[row].part_of) || env->get(env->context, variables[row].name))
            continue;
        env->put(env->context, variables[row].name, variables[row].value);
        rows |= 1U << row;
    }
    snug_env_put_number(env, marker, rows);
}

void snug_openmpi_unset_defaults(const struct snug_env *env)
{
    const uint32_t rows = snug_env_number(env, marker);

    for (uint32_t row = 0; row < VARIABLES; row++) {
        if (rows >> row & 1 &&
            strcmp(snug_env_text(env, variables[row].name), variables[row].value) == 0)
            env->put(env->context, variables[row].name, NULL);
    }
    env->put(env->context, marker, NULL);
    env->put(env->context, options_note, NULL);
    snug_withdraw_job_topology(env);
}

/*
 * mpirun without a count starts a rank on each slot, and must go on starting one. So the slots are
 * raised only where each command is seen to have a count.
 */
uint32_t snug_openmpi_slot_defaults(const struct snug_env *env, uint32_t options, uint32_t cores)
{
    const uint32_t cpus = snug_env_number(env, "SLURM_JOB_CPUS_PER_NODE");

    if (snug_env_number(env, "SLURM_TASKS_PER_NODE") != 1 || cpus < 2 ||
        (options & SNUG_MPIRUN_SEEN && !(options & SNUG_MPIRUN_OWN_COUNT)))
        return 0;
    if ((options & SNUG_MPIRUN_SEEN) == SNUG_MPIRUN_COUNTED)
        return SNUG_OPENMPI_SLOT_PER_CPU | (cpus > cores ? SNUG_OPENMPI_SHARE_CORES : 0);
    return options & SNUG_MPIRUN_SETS_MAPPING ? 0 : SNUG_OPENMPI_MORE_RANKS;
}

bool snug_must_contain_mpirun(const struct snug_spank_settings *settings,
                              const struct snug_step *step)
{
    return settings->contain_mpirun && settings->strategy.kind != SNUG_BIND_NONE && step->cpus &&
           !hwloc_bitmap_isincluded(hwloc_topology_get_allowed_cpuset(step->machine), step->cpus);
}

struct spread {
    uint32_t parts; /* that hold some of the step's cores */
    uint32_t cores; /* in the last of them */
    bool is_even;
};

static struct spread spread_over(const struct snug_step *step, hwloc_obj_type_t type)
{
    struct spread spread = {.is_even = true};

    for (hwloc_obj_t part = NULL; (part = hwloc_get_next_obj_by_type(step->machine, type, part));) {
        uint32_t cores = 0;

        for (hwloc_obj_t core = NULL; (core = snug_next_core(step->machine, step->cpus, core));)
            cores += hwloc_bitmap_isincluded(core->cpuset, part->cpuset) != 0;
        if (cores == 0)
            continue;
        spread.is_even &= spread.parts++ == 0 || cores == spread.cores;
        spread.cores = cores;
    }
    return spread;
}

/* mpirun deals ranks out to the parts in turn, and version 5 keeps a rank's CPUs in one. */
static bool fits_parts(const struct snug_step *step, hwloc_obj_type_t type, uint32_t options)
{
    const struct spread spread = spread_over(step, type);

    if (spread.parts <= 1)
        return true;
    if (!(options & SNUG_MPIRUN_CPUS_PER_RANK))
        return spread.is_even;
    return spread.is_even && step->cpus_per_task > 1 && spread.cores % step->cpus_per_task == 0;
}

static bool fits_cores(const struct snug_step *step, uint32_t options, uint32_t *defaults)
{
    const bool has_rank_per_cpu =
        options & SNUG_MPIRUN_OWN_COUNT && step->slots == 1 && step->job_hosts == 1;
    const uint64_t per_rank = options & SNUG_MPIRUN_CPUS_PER_RANK ? step->cpus_per_task : 1;
    const uint64_t wanted =
        has_rank_per_cpu ? MAX(step->slurm_cpus, step->cpus_per_task) : step->slots * per_rank;

    if (wanted <= snug_count_cores(step->machine, step->cpus))
        return true;
    if (wanted > (uint64_t)hwloc_bitmap_weight(step->cpus))
        return false;
    if (options & SNUG_MPIRUN_HARDWARE_THREADS)
        return true;
    if (has_rank_per_cpu)
        return !(options & SNUG_MPIRUN_BINDS);
    /* Only the script can still change mpirun's settings, and only where it makes none itself. */
    if (step->kind == SNUG_STEP_LAUNCHER || *defaults & SNUG_OPENMPI_MORE_RANKS ||
        options & (SNUG_MPIRUN_BINDS | SNUG_MPIRUN_SETS_MAPPING))
        return false;
    *defaults |= SNUG_OPENMPI_RANK_PER_THREAD;
    return true;
}

bool snug_mpirun_fits(const struct snug_step *step, uint32_t options, uint32_t *defaults,
                      struct snug_error *reason)
{
    /* An mpirun that some other file starts may have any of the usual options. */
    if (!(options & SNUG_MPIRUN_SEEN))
        options |= SNUG_MPIRUN_BY_SOCKET |
                   (step->cpus_per_task > 1 ? SNUG_MPIRUN_CPUS_PER_RANK | SNUG_MPIRUN_BINDS : 0);
    if (step->slots == 0)
        return snug_fail(reason, "Slurm does not tell the job's tasks on this host");
    if (options & SNUG_MPIRUN_NAMES_HARDWARE)
        return snug_fail(reason, "mpirun's options refer to the whole machine");
    if (options & SNUG_MPIRUN_OVERSUBSCRIBES && options & SNUG_MPIRUN_BINDS)
        return snug_fail(reason, "mpirun may bind more ranks than the job has slots");
    if ((options & (SNUG_MPIRUN_BY_SOCKET | SNUG_MPIRUN_CPUS_PER_RANK) &&
         !fits_parts(step, HWLOC_OBJ_PACKAGE, options)) ||
        (options & SNUG_MPIRUN_BY_NUMA && !fits_parts(step, HWLOC_OBJ_NUMANODE, options)))
        return snug_fail(reason, "mpirun could not deal its ranks out to the job's sockets or "
                                 "NUMA nodes");
    return fits_cores(step, options, defaults) ||
           snug_fail(reason, "mpirun needs more cores than the job has");
}

bool snug_openmpi_sees_only_own_cores(const struct snug_env *env, bool is_confined)
{
    return is_confined && strcmp(snug_env_text(env, "HWLOC_ALLOW"), "all") != 0;
}

void snug_note_mpirun_options(const struct snug_env *env, uint32_t options)
{
    snug_env_put_number(env, options_note, options);
}

uint32_t snug_noted_mpirun_options(const struct snug_env *env)
{
    return snug_env_number(env, options_note);
}
