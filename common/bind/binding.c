/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/bind/binding.h"

#include <sys/param.h>

#include "common/bind/machine.h"

static struct snug_bind_request request_of(const struct snug_step *step,
                                           const struct snug_strategy *strategy)
{
    /* slurm.conf may count each core as one CPU, however many threads the masks have. */
    const uint32_t real_cpus = (uint32_t)hwloc_bitmap_weight(step->cpus);
    const uint32_t scale =
        step->user_options.threads_per_core ? 1 : MAX(1, real_cpus / MAX(1, step->slurm_cpus));

    return (struct snug_bind_request){
        .strategy = strategy,
        .cpus = step->cpus,
        .tasks = step->tasks,
        .cpus_per_task = MIN(step->cpus_per_task, real_cpus) * scale,
        .threads = step->user_options.threads,
        .threads_per_core = step->user_options.threads_per_core,
        .thread_per_cpu = step->user_options.thread_per_cpu,
    };
}

/* Equal shares would starve the one task that does the work, such as the shell of --pty. */
static bool has_unequal_tasks(const struct snug_step *step,
                              const struct snug_spank_settings *settings)
{
    return (step->user_options.has_terminal || step->user_options.has_several_programs) &&
           step->tasks > 1 && !settings->given_by_user[SNUG_OPTION_BIND];
}

static struct snug_plan *plan_step(const struct snug_step *step,
                                   const struct snug_spank_settings *settings,
                                   struct snug_error *error)
{
    static const struct snug_strategy everything = {.kind = SNUG_BIND_AUTO};
    static const struct snug_strategy shared = {.kind = SNUG_BIND_NONE};
    struct snug_bind_request request = request_of(step, &settings->strategy);

    if (step->kind == SNUG_STEP_TASKS) {
        /* The user's order of the tasks wins over the site's choice of cores. */
        if (step->user_options.distribution != SNUG_SOCKETS_BLOCK &&
            !settings->given_by_user[SNUG_OPTION_BIND] &&
            !snug_follows_hardware(&settings->strategy))
            request.strategy = &everything;
        if (has_unequal_tasks(step, settings))
            request.strategy = &shared;
        request.distribution = step->user_options.distribution;
        return snug_plan_create(step->machine, &request, error);
    }

    /* A script is bound to all its cores. Test the user's strategy now, to fail before any step. */
    if (step->kind == SNUG_STEP_SCRIPT && settings->given_by_user[SNUG_OPTION_BIND]) {
        struct snug_plan *const trial = snug_plan_create(step->machine, &request, error);

        if (!trial)
            return NULL;
        snug_plan_destroy(trial);
    }
    request.strategy = &everything;
    return snug_plan_create(step->machine, &request, error);
}

enum snug_bind_outcome snug_outcome_of_failure(const struct snug_spank_settings *settings)
{
    return settings->given_by_user[SNUG_OPTION_BIND] && settings->strategy.kind != SNUG_BIND_AUTO
               ? SNUG_STEP_REFUSED
               : SNUG_STEP_UNBOUND;
}

struct snug_binding snug_decide_binding(const struct snug_step *step,
                                        const struct snug_spank_settings *settings)
{
    struct snug_binding binding = {
        .outcome = SNUG_STEP_UNBOUND,
        .membind = step->user_options.leave_memory ? SNUG_MEMBIND_OFF : settings->membind,
    };

    if (settings->strategy.kind == SNUG_BIND_NONE) {
        snug_fail(&binding.reason, "the strategy is none");
    } else if (step->user_options.overriding_option) {
        snug_fail(&binding.reason, "%s was given", step->user_options.overriding_option);
    } else if (!step->cpus) {
        binding.reason = step->load_error;
        binding.outcome = snug_outcome_of_failure(settings);
    } else {
        binding.keeps_narrower_mask = has_unequal_tasks(step, settings);
        binding.plan = plan_step(step, settings, &binding.reason);
        binding.outcome = binding.plan ? SNUG_STEP_BOUND : snug_outcome_of_failure(settings);
    }
    return binding;
}

bool snug_needs_memory_policy(hwloc_topology_t machine, hwloc_const_nodeset_t mems,
                              enum snug_membind membind)
{
    if (membind != SNUG_MEMBIND_PREFER || hwloc_bitmap_weight(mems) == 1)
        return membind != SNUG_MEMBIND_OFF;
    for (hwloc_obj_t cpu = NULL; (cpu = hwloc_get_next_obj_by_type(machine, HWLOC_OBJ_PU, cpu));) {
        hwloc_obj_t numa = snug_local_numa_node(cpu);

        if (numa && !hwloc_bitmap_isset(mems, numa->os_index))
            return true;
    }
    return false;
}

/* The threads that fit in the mask, at most one task's share of the step. */
static uint32_t threads_in_shared_mask(const struct snug_step *step, hwloc_const_cpuset_t mask)
{
    const bool per_cpu = step->user_options.thread_per_cpu;
    const uint32_t in_step =
        step->cpus ? snug_count_threads(step->machine, step->cpus, per_cpu) : step->slurm_cores;
    const uint32_t in_mask = snug_count_threads(step->machine, mask, per_cpu || !step->machine);

    return MAX(1, MIN(in_mask, in_step / MAX(1, step->sharers)));
}

uint32_t snug_decide_threads(const struct snug_step *step,
                             const struct snug_spank_settings *settings,
                             const struct snug_task_share *share, hwloc_const_cpuset_t mask)
{
    /* Such a script may run one program on all its cores, or many. */
    const bool is_script_of_several =
        step->kind == SNUG_STEP_SCRIPT && (step->sharers > 1 || step->job_hosts > 1);

    switch (settings->threads) {
    case SNUG_THREADS_OFF:
        return 0;
    case SNUG_THREADS_AUTO:
        if (!settings->thread_variables.is_from_site || is_script_of_several)
            return 0;
        break;
    case SNUG_THREADS_PER_TASK:
        break;
    default:
        return settings->threads;
    }
    return share && step->kind == SNUG_STEP_TASKS ? share->threads
                                                  : threads_in_shared_mask(step, mask);
}
