/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/spank/task.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/bind/openmpi.h"
#include "common/bind/slots.h"
#include "common/text.h"
#include "plugins/spank/job_env.h"
#include "plugins/spank/kernel.h"
#include "plugins/spank/mpirun.h"
#include "plugins/spank/node_options.h"
#include "plugins/spank/report.h"
#include "plugins/spank/thread_count.h"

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

static void bind_task(struct task *task)
{
    struct snug_error error;

    /* slurmd was given another machine's topology, so the plan's numbers mean nothing here. */
    if (!hwloc_topology_is_thissystem(task->step->info.machine))
        return;
    task->is_bound = kernel_set_cpus(task->share->cpus, &error);
    if (task->is_bound) {
        bind_memory(task);
        return;
    }
    log_quietly(task, "unbound", error.text);
    task->share = NULL;
    if (snug_outcome_of_failure(task->settings) == SNUG_STEP_REFUSED)
        refuse(task, error.text);
}

static void enforce(struct task *task)
{
    struct snug_error error;

    if (*task->step->refusal.text)
        refuse(task, task->step->refusal.text);
    if (task->step->gpu_barrier)
        follow_gpus(task);
    if (task->share)
        bind_task(task);
    snug_openmpi_unset_defaults(&task->env);
    set_thread_count(task->spank, task->step, task->share);
    if (task->step->info.kind != SNUG_STEP_LAUNCHER)
        snug_offer_tasks_per_node(&task->env);
    if (prepare_for_mpirun(task->step, &task->env, &error))
        return;
    log_quietly(task, "no-hostfile", error.text);
    if (task->settings->given_by_user[SNUG_OPTION_HOSTFILE])
        refuse(task, error.text);
}

void start_task(spank_t spank, const struct step *step)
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
    task.gpus = visible_gpus(&task);
    if (task.settings->mode == SNUG_MODE_ENFORCE)
        enforce(&task);
    if (task.settings->given_by_user[SNUG_OPTION_REPORT])
        report_task(spank, step, task.is_bound ? NULL : task.share, task.gpus);
}
