/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/spank/step.h"

#include <slurm/slurm.h>
#include <stdio.h>
#include <string.h>

#include "common/bind/job_topology.h"
#include "common/bind/machine.h"
#include "common/bind/openmpi.h"
#include "common/bind/sets.h"
#include "common/decision.h"
#include "plugins/compat/stepd.h"
#include "plugins/spank/job_env.h"
#include "plugins/spank/node_options.h"

static enum snug_step_kind kind_of(spank_t spank, uint32_t step_id)
{
    char **argv = NULL;
    int argc = 0;

    if (step_id == SLURM_BATCH_SCRIPT || step_id == SLURM_INTERACTIVE_STEP)
        return SNUG_STEP_SCRIPT;
    spank_get_item(spank, S_JOB_ARGV, &argc, &argv);
    if (argc > 0 && argv && argv[0] && snug_is_mpi_launcher(argv[0]))
        return SNUG_STEP_LAUNCHER;
    return SNUG_STEP_TASKS;
}

static void name_step(struct step *step, uint32_t job_id, uint32_t step_id)
{
    struct snug_text name = snug_text_over(step->name, sizeof(step->name));

    snug_text_add(&name, "JobId=%u StepId=", job_id);
    if (step_id == SLURM_BATCH_SCRIPT || step_id == SLURM_INTERACTIVE_STEP)
        snug_text_add(&name, step_id == SLURM_BATCH_SCRIPT ? "batch" : "interactive");
    else
        snug_text_add(&name, "%u", step_id);
}

static void read_counts(spank_t spank, const struct snug_env *env, struct snug_step *info)
{
    /* Slurm 22.05 does not pass the job's --cpus-per-task on to srun, but the user counts on it. */
    const uint32_t inherited = snug_env_number(env, "SLURM_CPUS_PER_TASK");
    uint16_t cpus = 0;

    spank_get_item(spank, S_JOB_LOCAL_TASK_COUNT, &info->tasks);
    spank_get_item(spank, S_JOB_NCPUS, &cpus);
    spank_get_item(spank, S_STEP_CPUS_PER_TASK, &info->cpus_per_task);
    info->slurm_cpus = cpus;
    info->job_hosts = snug_env_number(env, "SLURM_JOB_NUM_NODES");
    /* Slurm counts a script as one task with all the job's CPUs on its host. */
    if (inherited > info->cpus_per_task || info->kind != SNUG_STEP_TASKS)
        info->cpus_per_task = inherited ? inherited : 1;
}

/* Returns false on an internal error. Where binding is impossible, `cpus` stays NULL. */
static bool find_cpus(spank_t spank, bool with_gpus, struct snug_step *info)
{
    /* Slurm cuts the list to fit 1024 bytes, which could turn core 123 into core 12. */
    enum { LONGEST_WHOLE_LIST = 1000 };
    const char *list = NULL;

    info->machine = snug_load_machine(NULL, with_gpus, &info->load_error);
    spank_get_item(spank, info->kind == SNUG_STEP_SCRIPT ? S_JOB_ALLOC_CORES : S_STEP_ALLOC_CORES,
                   &list);
    if (!list || !*list || strlen(list) > LONGEST_WHOLE_LIST) {
        snug_fail(&info->load_error, "Slurm does not tell which cores the step has");
        return true;
    }

    hwloc_bitmap_t cores = snug_parse_set(list, &info->load_error);

    if (!cores)
        return false;
    info->slurm_cores = (uint32_t)hwloc_bitmap_weight(cores);
    hwloc_bitmap_free(cores);
    if (!info->machine)
        return false;
    if (stepd_has_more_cpus_than_hardware(spank)) {
        snug_fail(&info->load_error, "slurm.conf gives this node more CPUs than the %d that it has",
                  hwloc_get_nbobjs_by_type(info->machine, HWLOC_OBJ_PU));
        return true;
    }
    info->cpus = stepd_cpus_of_cores(list, &info->load_error);
    return info->cpus != NULL;
}

static void log_binding(const struct step *step, const struct snug_spank_settings *settings)
{
    static const char *const actions[] = {[SNUG_STEP_BOUND] = "bind",
                                          [SNUG_STEP_UNBOUND] = "unbound",
                                          [SNUG_STEP_REFUSED] = "refuse"};
    const struct snug_plan *const plan = step->binding.plan;
    char buffer[512];
    struct snug_text line = snug_text_over(buffer, sizeof(buffer));

    snug_say_action(&line, actions[step->binding.outcome], settings->mode);
    if (step->info.tasks)
        snug_text_add(&line, " strategy=%s tasks=%u", snug_strategy_names[settings->strategy.kind],
                      step->info.tasks);
    if (plan && !hwloc_topology_is_thissystem(step->info.machine))
        snug_say_reason(&line, "only planned: slurmd's topology is not known to be this host's");
    for (uint32_t task = 0; plan && task < plan->tasks && !line.truncated; task++)
        snug_text_add(&line, "%s%s",
                      task ? "/" : " cpus=", snug_format_set(plan->shares[task].cpus).text);
    if (!plan)
        snug_say_reason(&line, "%s", step->binding.reason.text);
    slurm_info("snug: %s %s%s", step->name, buffer, line.truncated ? "..." : "");
}

static void prepare_binding(spank_t spank, const struct snug_env *env, struct step *step)
{
    const struct snug_spank_settings *const settings = spank_settings();
    struct snug_step *const info = &step->info;

    info->user_options = snug_read_user_bind_options(env, info->kind);
    read_counts(spank, env, info);

    /* With one GPU or one task there is nothing to choose, so skip the PCI scan. */
    const bool gpus_matter = info->tasks > 1 && snug_follows_hardware(&settings->strategy) &&
                             info->user_options.distribution == SNUG_SOCKETS_BLOCK &&
                             strchr(snug_env_text(env, "SLURM_STEP_GPUS"), ',');

    if (!find_cpus(spank, gpus_matter, info))
        slurm_error("snug: internal error: %s %s", step->name, info->load_error.text);
    step->binding = snug_decide_binding(info, settings);
    log_binding(step, settings);
    if (step->binding.outcome == SNUG_STEP_REFUSED)
        snug_fail(&step->refusal, "--snug-bind=%s cannot be met: %s",
                  snug_strategy_names[settings->strategy.kind], step->binding.reason.text);
    if (step->binding.plan && gpus_matter && settings->mode == SNUG_MODE_ENFORCE)
        step->gpu_barrier = gpu_barrier_create(info->tasks);
}

/* The file is needed only where mpirun could otherwise bind outside the step's CPUs. */
static void name_topology_file(struct step *step, uint32_t job_id)
{
    struct snug_error error;
    char start[48];

    if (step->is_confined || !snug_must_contain_mpirun(spank_settings(), &step->info) ||
        !hwloc_topology_is_thissystem(step->info.machine))
        return;
    snprintf(start, sizeof(start), SNUG_TOPOLOGY_START "%u.", job_id);
    if (!step_file_name(&step->topology_file, start, &error))
        slurm_error("snug: %s %s", step->name, error.text);
}

static void prepare_host_file(const struct snug_env *env, uint32_t job_id, struct step *step)
{
    const struct snug_spank_settings *const settings = spank_settings();
    struct snug_error error;

    if (host_file_prepare(&step->host_file, env, job_id, step->info.kind, settings, &error))
        return;
    slurm_error("snug: %s %s", step->name, error.text);
    if (settings->given_by_user[SNUG_OPTION_HOSTFILE])
        step->refusal = error;
}

void prepare_step(spank_t spank, struct step *step)
{
    const struct snug_env env = job_env(spank);
    uint32_t job_id = 0;
    uint32_t step_id = 0;

    spank_get_item(spank, S_JOB_ID, &job_id);
    spank_get_item(spank, S_JOB_STEPID, &step_id);
    if (step_id == SLURM_EXTERN_CONT)
        return;
    name_step(step, job_id, step_id);
    step->info.kind = kind_of(spank, step_id);
    step->is_batch = step_id == SLURM_BATCH_SCRIPT;
    step->is_prepared = true;
    if (!finish_remote_options(spank, &step->refusal)) {
        step->binding =
            (struct snug_binding){.outcome = SNUG_STEP_REFUSED, .reason = step->refusal};
        log_binding(step, spank_settings());
        return;
    }
    prepare_binding(spank, &env, step);
    if (spank_settings()->mode != SNUG_MODE_ENFORCE || *step->refusal.text)
        return;
    step->is_confined = stepd_confines_cores();
    name_topology_file(step, job_id);
    prepare_host_file(&env, job_id, step);
}

void finish_step(struct step *step)
{
    host_file_remove(&step->host_file);
    step_file_remove(&step->topology_file);
    gpu_barrier_destroy(step->gpu_barrier);
    snug_plan_destroy(step->binding.plan);
    hwloc_bitmap_free(step->info.cpus);
    if (step->info.machine)
        hwloc_topology_destroy(step->info.machine);
    memset(step, 0, sizeof(*step));
}
