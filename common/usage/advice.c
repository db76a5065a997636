/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/usage/advice.h"

#include "common/minmax.h"

const char *const snug_finding_names[] = {"oversubscribed", "shared-cores", "idle-cores", NULL};

static double percent_waited(const struct snug_evidence *evidence)
{
    return evidence->waited > 0 ? 100 * evidence->waited / (evidence->ran + evidence->waited) : 0;
}

void snug_say_usage(struct snug_text *text, const struct snug_usage_step *step,
                    const struct snug_step_usage *usage)
{
    const struct snug_evidence *const all = &usage->all;

    snug_text_add(text, "action=usage seconds=%.0f cores=%u", usage->seconds, step->cores);
    if (all->intervals)
        snug_text_add(text, " used=%.1f waited=%.0f%% threads=%u processes=%u",
                      usage->cpu_seconds / all->seconds, percent_waited(all), all->scene.threads,
                      all->scene.processes);
}

void snug_say_finding(struct snug_text *text, const struct snug_step_usage *usage,
                      enum snug_finding finding)
{
    const struct snug_evidence *const evidence = &usage->of[finding];

    /* The time after the last sample is taken to be like the rest. */
    snug_text_add(text, " finding=%s core_seconds=%.0f program=%s", snug_finding_names[finding],
                  evidence->core_seconds * usage->seconds / usage->all.seconds,
                  snug_quote(snug_busiest_program(&evidence->programs)).text);
}

static void say_threads(struct snug_text *text, const struct snug_scene *scene)
{
    snug_text_add(text, "%s%u threads in %u process%s were", scene->is_partial ? "At least " : "",
                  scene->threads, scene->processes, scene->processes == 1 ? "" : "es");
}

static void say_oversubscribed(struct snug_text *text, const struct snug_usage_step *step,
                               const struct snug_evidence *evidence)
{
    const struct snug_scene *const scene = &evidence->scene;
    const bool are_threaded = 2 * scene->threads >= 3 * scene->processes;
    const uint32_t most = scene->processes > step->cpus ? step->cpus : step->cores;
    const uint32_t threads = snug_max(step->cores / snug_max(scene->processes, 1), 1);
    const bool are_tasks = step->kind == SNUG_STEP_TASKS && step->tasks > most;

    say_threads(text, scene);
    snug_text_add(text, " busy on %u core%s, and waited %.0f%% of the time.", step->cores,
                  snug_plural(step->cores), percent_waited(evidence));
    if (scene->processes > step->cpus || !are_threaded) {
        if (are_tasks || scene->has_mpirun)
            snug_text_add(text, " Start at most %u %s%s on this node.", most,
                          are_tasks ? "task" : "rank", snug_plural(most));
        else
            snug_text_add(text, " Run at most %u process%s at a time.", most,
                          most == 1 ? "" : "es");
    }
    if (are_threaded)
        snug_text_add(text, " %s%u, or that count where the job sets its own.",
                      step->is_advised ? "Set OMP_NUM_THREADS=" : "Give --snug-threads=", threads);
}

static void say_shared_cores(struct snug_text *text, const struct snug_usage_step *step,
                             const struct snug_scene *scene)
{
    const bool is_one_of_tasks =
        step->kind == SNUG_STEP_TASKS && step->tasks > 1 && scene->processes < step->tasks;

    say_threads(text, scene);
    snug_text_add(text, " pinned to %u CPU%s, while other cores of the job idled. ", scene->cpus,
                  snug_plural(scene->cpus));
    if (scene->has_mpirun)
        snug_text_add(text, "Give mpirun --bind-to none, and unset OMP_PROC_BIND.");
    else if (step->has_cpu_bind)
        snug_text_add(text, "Leave out --cpu-bind.");
    else if (is_one_of_tasks && !step->is_advised)
        snug_text_add(text, "Give --snug-bind=none, so that the busy tasks can use them.");
    else
        snug_text_add(text, "Remove the pinning, such as OMP_PROC_BIND, taskset or numactl.");
}

static void say_idle_cores(struct snug_text *text, const struct snug_usage_step *step,
                           uint32_t needed)
{
    /* Slurm's -c counts hardware threads, and each busy thread is to keep a whole core. */
    const uint32_t cpus = needed == 1 ? 1 : needed * snug_max(step->cpus / step->cores, 1);
    const uint32_t tasks = snug_max(snug_min(step->tasks, needed), 1);
    const uint32_t cpus_per_task = snug_divide_up(cpus, tasks);

    snug_text_add(text, "%u of %u cores %s used. ", needed, step->cores,
                  needed == 1 ? "was" : "were");
    if (tasks == step->tasks && cpus_per_task >= step->cpus_per_task) {
        snug_text_add(text, "Start more tasks or threads, or ask for only %u core%s.", needed,
                      snug_plural(needed));
        return;
    }
    snug_text_add(text, "Ask for");
    if (tasks < step->tasks)
        snug_text_add(text, " -n %u", tasks);
    if (cpus_per_task != step->cpus_per_task)
        snug_text_add(text, " -c %u", cpus_per_task);
    snug_text_add(text, ", or %s.",
                  step->kind == SNUG_STEP_SCRIPT ? "start the tasks with srun"
                  : tasks < step->tasks          ? "give all tasks work"
                                                 : "run more threads");
}

void snug_say_advice(struct snug_text *text, const struct snug_usage_step *step,
                     const struct snug_step_usage *usage, enum snug_finding finding)
{
    const struct snug_evidence *const evidence = &usage->of[finding];

    if (finding == SNUG_OVERSUBSCRIBED)
        say_oversubscribed(text, step, evidence);
    else if (finding == SNUG_SHARED_CORES)
        say_shared_cores(text, step, &evidence->scene);
    else
        say_idle_cores(text, step, evidence->scene.cpus);
}
