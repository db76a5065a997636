/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/spank/usage.h"

#include <fcntl.h>
#include <limits.h>
#include <slurm/slurm.h>
#include <string.h>
#include <unistd.h>

#include "common/minmax.h"
#include "common/usage/advice.h"
#include "plugins/spank/command_text.h"
#include "plugins/spank/job_env.h"
#include "plugins/spank/node_options.h"
#include "plugins/spank/sampler.h"

static const char overlap_note[] = "SLURM_SNUG_USAGE_OVERLAP";
static const char terminal_note[] = "SLURM_SNUG_USAGE_PTY";

static struct snug_usage_step measured;
static uint32_t tasks_left; /* 0 unless the step is being measured */

void note_options_for_usage(void)
{
    const struct snug_env *const env = &snug_process_env;
    const char *const command = command_text_of_process(getpid());

    /* srun takes any unambiguous start of an option's name. */
    snug_env_put_number(env, overlap_note,
                        strstr(command, " --overl") || env->get(env->context, "SLURM_OVERLAP"));
    snug_env_put_number(env, terminal_note, strstr(command, " --pty") != NULL);
}

/* The tasks do not see it. */
static bool take_note(const struct snug_env *env, const char *name)
{
    const bool is_given = snug_env_number(env, name);

    if (is_given)
        snug_env_put_number(env, name, 0);
    return is_given;
}

static bool has_gpus(const struct snug_env *env)
{
    return *snug_env_text(env, "SLURM_JOB_GPUS") || *snug_env_text(env, "SLURM_STEP_GPUS") ||
           snug_env_number(env, "SLURM_SHARDS_ON_NODE") ||
           snug_env_number(env, "CUDA_MPS_ACTIVE_THREAD_PERCENTAGE");
}

/* The hardware's counts where they are known, since slurm.conf may call each CPU a core. */
static void count_cores(const struct snug_step *info, struct snug_usage_step *step)
{
    if (info->cpus) {
        step->cpus = (uint32_t)hwloc_bitmap_weight(info->cpus);
        step->cores = (uint32_t)hwloc_get_nbobjs_inside_cpuset_by_type(info->machine, info->cpus,
                                                                       HWLOC_OBJ_CORE);
    }
    if (!step->cores)
        step->cores = info->slurm_cores;
    step->cpus = snug_max(step->cpus ? step->cpus : info->slurm_cpus, step->cores);
}

void start_measuring(spank_t spank, const struct step *step)
{
    const struct snug_spank_settings *const settings = spank_settings();
    const struct snug_env env = job_env(spank);
    const struct snug_step *const info = &step->info;
    const char *const placer = info->user_options.overriding_option;
    const uint32_t tasks =
        info->kind == SNUG_STEP_TASKS ? info->tasks : snug_env_number(&env, "SLURM_NTASKS");

    measured = (struct snug_usage_step){
        .kind = info->kind,
        .tasks = snug_max(tasks, 1),
        .cpus_per_task = snug_max(info->cpus_per_task, 1),
        .has_gpus = has_gpus(&env),
        .overlaps = take_note(&env, overlap_note),
        .is_interactive =
            take_note(&env, terminal_note) || (info->kind == SNUG_STEP_SCRIPT && !step->is_batch),
        .has_cpu_bind = placer && strcmp(placer, "--cpu-bind") == 0,
        .is_advised = settings->mode == SNUG_MODE_ADVISE,
    };
    count_cores(info, &measured);
    if (settings->usage == SNUG_USAGE_OFF || *step->refusal.text || !measured.cores)
        return;
    if (sampler_start(&measured, settings->usage_seconds))
        tasks_left = info->tasks;
    else
        slurm_info("snug: %s action=unmeasured reason=\"the sampler could not start\"", step->name);
}

/* slurmstepd's standard error is the first task's. If nobody reads that, the text is dropped. */
static void tell_user(const struct snug_text *text)
{
    const int flags = fcntl(STDERR_FILENO, F_GETFL);

    if (flags < 0 || fcntl(STDERR_FILENO, F_SETFL, flags | O_NONBLOCK) != 0)
        return;

    const ssize_t written = write(STDERR_FILENO, text->data, text->length);

    (void)written;
    fcntl(STDERR_FILENO, F_SETFL, flags);
}

static void log_finding(spank_t spank, const struct step *step, const struct snug_step_usage *usage,
                        enum snug_finding finding)
{
    char buffer[1024];
    struct snug_text line = snug_text_over(buffer, sizeof(buffer));
    uid_t user = 0;

    spank_get_item(spank, S_JOB_UID, &user);
    snug_say_usage(&line, &measured, usage);
    snug_say_finding(&line, usage, finding);
    snug_text_add(&line, " uid=%u reason=\"", (unsigned)user);
    snug_say_advice(&line, &measured, usage, finding);
    slurm_info("snug: %s %s\"", step->name, buffer);
}

static void report_usage(spank_t spank, const struct step *step)
{
    const struct snug_spank_settings *const settings = spank_settings();
    const struct snug_step_usage usage = sampler_stop();
    const struct snug_env env = job_env(spank);
    const char *const host = snug_env_text(&env, "SLURMD_NODENAME");
    const bool is_asked_for = settings->given_by_user[SNUG_OPTION_REPORT];
    char buffer[PIPE_BUF];
    struct snug_text text = snug_text_over(buffer, sizeof(buffer));
    uint32_t node = 0;

    if (is_asked_for) {
        snug_text_add(&text, "snug: host=%s %s ", host, step->name);
        snug_say_usage(&text, &measured, &usage);
        snug_text_add(&text, "\n");
    }
    for (enum snug_finding finding = 0; finding < SNUG_FINDINGS; finding++) {
        if (!snug_has_finding(&measured, &usage, finding, settings->usage_seconds))
            continue;
        log_finding(spank, step, &usage, finding);
        snug_text_add(&text, "snug: host=%s %s finding=%s: ", host, step->name,
                      snug_finding_names[finding]);
        snug_say_advice(&text, &measured, &usage, finding);
        snug_text_add(&text, "\n");
    }
    /* A user who has not asked gets no copy from each of a thousand hosts. */
    spank_get_item(spank, S_JOB_NODEID, &node);
    if (text.length && (is_asked_for || (settings->usage == SNUG_USAGE_SHOW && node == 0)))
        tell_user(&text);
}

void count_ended_task(spank_t spank, const struct step *step)
{
    if (tasks_left && --tasks_left == 0)
        report_usage(spank, step);
}
