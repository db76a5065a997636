/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/spank/task.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/bind/openmpi.h"
#include "common/bind/slots.h"
#include "common/text.h"
#include "plugins/compat/job_hosts.h"
#include "plugins/spank/command_text.h"
#include "plugins/spank/job_env.h"
#include "plugins/spank/kernel.h"
#include "plugins/spank/mpirun.h"
#include "plugins/spank/node_options.h"
#include "plugins/spank/report.h"

struct task {
    spank_t spank;
    const struct step *step;
    const struct snug_spank_settings *settings;
    struct snug_env env;
    uint32_t local_id;
    const struct snug_task_share *share; /* NULL without a plan */
    snug_gpu_set gpus;
    bool is_bound;
};

/* Slurm ignores an optional plugin's return value. Exiting ends only this forked task. */
_Noreturn static void refuse(const struct task *task, const char *reason)
{
    dprintf(STDERR_FILENO, "snug: error: %s: %s\n", snug_env_text(&task->env, "SLURMD_NODENAME"),
            reason);
    _exit(EXIT_FAILURE);
}

/* At info level, because slurm_error() would also print to the user's terminal. */
static void log_quietly(const struct task *task, const char *action, const char *reason)
{
    slurm_info("snug: %s action=%s task=%u reason=%s", task->step->name, action, task->local_id,
               snug_quote(reason).text);
}

static snug_gpu_set visible_gpus(const struct task *task)
{
    const bool is_script = task->step->info.kind == SNUG_STEP_SCRIPT;
    struct snug_error ignored;
    snug_gpu_set gpus;

    return snug_parse_gpus(
               snug_env_text(&task->env, is_script ? "SLURM_JOB_GPUS" : "SLURM_STEP_GPUS"), &gpus,
               &ignored)
               ? gpus
               : 0;
}

static void follow_gpus(struct task *task)
{
    const struct step *const step = task->step;
    const snug_gpu_set *const all = gpu_barrier_wait(step->gpu_barrier, task->local_id, task->gpus);
    struct snug_error error;

    if (all)
        task->gpus = snug_gpus_of_task(all, step->binding.plan->tasks, task->local_id);
    if (!all)
        snug_fail(&error, "some task did not start in time");
    else if (snug_plan_follow_gpus(step->binding.plan, step->info.machine, all, &error))
        return;
    if (task->local_id == 0)
        log_quietly(task, "ignore-gpus", error.text);
}

static void bind_memory(const struct task *task)
{
    const enum snug_membind membind = task->step->binding.membind;
    hwloc_const_nodeset_t mems = task->share->mems;
    struct snug_error error;

    if (snug_needs_memory_policy(task->step->info.machine, mems, membind) &&
        !kernel_set_memory(membind, mems, &error))
        log_quietly(task, "unbound-memory", error.text);
}

static bool is_within_share(const struct task *task)
{
    hwloc_cpuset_t mask = hwloc_bitmap_alloc();
    const bool is_within =
        mask && kernel_get_cpus(mask) && hwloc_bitmap_isincluded(mask, task->share->cpus);

    hwloc_bitmap_free(mask);
    return is_within;
}

static void bind_cpus(struct task *task)
{
    struct snug_error error;

    /* slurmd was given another machine's topology, so the plan's numbers mean nothing here. */
    if (!hwloc_topology_is_thissystem(task->step->info.machine))
        return;
    if (task->step->binding.keeps_narrower_mask && is_within_share(task)) {
        task->share = NULL;
        return;
    }
    task->is_bound = kernel_set_cpus(task->step->info.machine, task->share->cpus, &error);
    if (task->is_bound)
        return;
    log_quietly(task, "unbound", error.text);
    task->share = NULL;
    if (snug_outcome_of_failure(task->settings) == SNUG_STEP_REFUSED)
        refuse(task, error.text);
}

static void set_thread_count(const struct task *task, const char *script)
{
    const struct snug_thread_variables *const variables = &task->settings->thread_variables;
    hwloc_cpuset_t kernel_mask = hwloc_bitmap_alloc();

    snug_withdraw_threads(&task->env, variables);
    if (kernel_mask && (task->share || kernel_get_cpus(kernel_mask))) {
        const uint32_t threads = snug_decide_threads(&task->step->info, task->settings, task->share,
                                                     task->share ? task->share->cpus : kernel_mask);

        if (threads)
            snug_offer_threads(&task->env, variables, threads, script);
    }
    hwloc_bitmap_free(kernel_mask);
}

static void write_host_file(const struct task *task)
{
    const bool only_own_cores =
        snug_openmpi_sees_only_own_cores(&task->env, task->step->is_confined);
    struct snug_error error;

    if (host_file_write(&task->step->host_file, &task->env, only_own_cores, &error))
        return;
    log_quietly(task, "no-hostfile", error.text);
    if (task->settings->given_by_user[SNUG_OPTION_HOSTFILE])
        refuse(task, error.text);
}

static void enforce(struct task *task)
{
    const struct step *const step = task->step;
    const char *const command = command_text_of_step(task->spank, step->is_batch);
    struct snug_error reason;

    if (*step->refusal.text)
        refuse(task, step->refusal.text);
    if (step->gpu_barrier)
        follow_gpus(task);
    if (task->share)
        bind_cpus(task);
    /* Ranks that leave the job's cores would keep a preference for the memory beside those. */
    if (!prepare_for_mpirun(step, &task->env, command, &reason))
        log_quietly(task, "uncontained-mpirun", reason.text);
    else if (task->is_bound)
        bind_memory(task);
    set_thread_count(task, step->is_batch ? command : "");
    if (step->info.kind != SNUG_STEP_LAUNCHER)
        snug_offer_tasks_per_node(&task->env);
    write_host_file(task);
}

/* Only a task's environment names its host. */
static void count_tasks_on_host(const struct snug_env *env, struct snug_step *info)
{
    uint32_t host;
    uint32_t hosts;

    if (info->kind == SNUG_STEP_TASKS) {
        info->sharers = info->slots = info->tasks;
    } else if (find_host(snug_env_text(env, "SLURM_JOB_NODELIST"),
                         snug_env_text(env, "SLURMD_NODENAME"), &host, &hosts)) {
        info->sharers = snug_tasks_on_host(env, hosts, host);
        info->slots = snug_job_slots(env, hosts, host);
    } else {
        info->sharers = UINT32_MAX;
    }
}

void start_task(spank_t spank, struct step *step)
{
    const struct snug_plan *const plan = step->binding.plan;
    struct task task = {
        .spank = spank, .step = step, .settings = spank_settings(), .env = job_env(spank)};
    int local_id = -1;

    spank_get_item(spank, S_TASK_ID, &local_id);
    task.local_id = (uint32_t)local_id;
    if (plan && task.local_id >= plan->tasks) {
        slurm_error("snug: internal error: %s has no task %d", step->name, local_id);
        return;
    }
    if (plan)
        task.share = &plan->shares[local_id];
    count_tasks_on_host(&task.env, &step->info);
    task.gpus = visible_gpus(&task);
    if (task.settings->mode == SNUG_MODE_ENFORCE)
        enforce(&task);
    if (task.settings->given_by_user[SNUG_OPTION_REPORT])
        report_task(spank, step, task.is_bound ? NULL : task.share, task.gpus);
}
