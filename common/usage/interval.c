/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A thread's load is the share of the time for which it wanted a CPU. Waiting alone proves nothing,
 * since other jobs may cause it, so a finding compares loads with the step's own CPUs.
 */
#include "common/usage/interval.h"

#include <stdlib.h>

#include "common/minmax.h"

/* The load from which a thread is busy, and that for each CPU from which CPUs are crowded. */
static const double BUSY = 0.25;
static const double CROWDED = 1.6;
/* The load that helper threads may add without needing a core. */
static const double SLACK = 0.2;

struct load {
    const struct snug_thread_sample *thread;
    double ran; /* as a share of the interval */
    double waited;
    double seconds_ran;
};

struct loads {
    struct load items[SNUG_MOST_SAMPLED_THREADS];
    uint32_t count;
    double total;
};

static double lesser(double first, double second)
{
    return first < second ? first : second;
}

static double greater(double first, double second)
{
    return first > second ? first : second;
}

/* With the wait that is still going on, which is taken for twice as long as its others. */
static double time_waited(const struct snug_thread_sample *old,
                          const struct snug_thread_sample *now, double seconds)
{
    const double ended = now->waited - old->waited;

    if (!now->is_runnable)
        return ended;
    if (now->turns <= old->turns)
        return old->is_runnable ? seconds : ended;
    return ended + 2 * ended / (double)(now->turns - old->turns);
}

static struct load load_of(const struct snug_thread_sample *thread,
                           const struct snug_sample *before, struct snug_interval *interval)
{
    const struct snug_thread_sample *const old = snug_sample_find(before, thread->id);
    /* An id may have gone to another thread. */
    const bool is_new = !old || old->ran > thread->ran || old->waited > thread->waited;
    const double seconds = interval->seconds;
    const double ran = lesser(is_new ? thread->ran : thread->ran - old->ran, seconds);
    const double waited =
        lesser(is_new ? thread->waited : time_waited(old, thread, seconds), seconds - ran);
    struct load load = {
        .thread = thread, .ran = ran / seconds, .waited = waited / seconds, .seconds_ran = ran};

    interval->ran += ran;
    interval->waited += waited;
    /* A new thread stands for the short-lived ones before it, so only its state counts. */
    if (is_new) {
        load.ran = thread->is_runnable && ran > 0 ? ran / (ran + waited) : 0;
        load.waited = thread->is_runnable - load.ran;
    }
    return load;
}

/*
 * The load that it would have without other jobs. They have left the step `share` of the CPU time
 * that it could use, and so have stretched the thread's work, but not its sleep.
 */
static double own_load(const struct load *load, double share)
{
    const double awake = load->ran + load->waited;

    return awake > 0.999 ? 1 : awake * share / (awake * share + 1 - awake);
}

static int by_process(const void *first, const void *second)
{
    const uint32_t a = ((const struct load *)first)->thread->process;
    const uint32_t b = ((const struct load *)second)->thread->process;

    return (a > b) - (a < b);
}

static int by_mask(const void *first, const void *second)
{
    const uint64_t a = ((const struct load *)first)->thread->mask_hash;
    const uint64_t b = ((const struct load *)second)->thread->mask_hash;

    return (a > b) - (a < b);
}

/* Sorts the loads. */
static struct snug_scene scene_of(struct load *loads, uint32_t count)
{
    struct snug_scene scene = {0};
    uint32_t process = 0;

    qsort(loads, count, sizeof(*loads), by_process);
    for (uint32_t i = 0; i < count; i++) {
        if (loads[i].ran + loads[i].waited < BUSY)
            continue;
        scene.processes += !scene.threads++ || loads[i].thread->process != process;
        process = loads[i].thread->process;
    }
    return scene;
}

static struct snug_programs programs_of(const struct load *loads, uint32_t count)
{
    struct snug_programs programs = {0};

    for (uint32_t i = 0; i < count; i++)
        snug_programs_add(&programs,
                          (struct snug_program){loads[i].thread->program, loads[i].seconds_ran});
    return programs;
}

/* Rounded up, and never too few: other jobs' load can only raise it. */
static uint32_t cores_needed(const struct loads *loads, const struct snug_sample *after,
                             const struct snug_interval *interval)
{
    const double needed =
        greater(loads->total + after->vanished, interval->cpu_seconds / interval->seconds);
    double most_ran = 0;
    double most_waited = 0;
    uint32_t workers = 0;

    for (uint32_t i = 0; i < loads->count; i++) {
        most_ran = greater(most_ran, loads->items[i].ran);
        most_waited = greater(most_waited, loads->items[i].waited);
    }
    /* If one thread is held up, the others may sleep only because they wait for it. */
    for (uint32_t i = 0; most_waited > SLACK && i < loads->count; i++)
        workers += loads->items[i].ran > most_ran * BUSY;
    return snug_max(snug_max(workers, 1), (uint32_t)lesser(needed + 1 - SLACK, UINT16_MAX));
}

static void find_idle_cores(const struct snug_usage_step *step, const struct snug_sample *after,
                            uint32_t needed, struct snug_interval *interval)
{
    const bool may_have_other_work =
        step->has_gpus || step->overlaps || after->has_srun || after->is_partial;

    if (may_have_other_work || after->has_stopped || needed > step->cores / 2)
        return;
    interval->finding = SNUG_IDLE_CORES;
    interval->scene.cpus = needed;
    interval->cores_lost = step->cores - needed;
}

/* Drops the threads that are not busy. Those of crowded masks end up first. */
static void find_crowding(const struct snug_usage_step *step, bool is_partial, double share,
                          struct loads *loads, struct snug_interval *interval)
{
    struct load *const items = loads->items;
    uint32_t busy = 0;
    uint32_t crowded = 0;
    uint32_t crowded_cpus = 0;
    double total = 0;
    double usable = 0;

    for (uint32_t i = 0; i < loads->count; i++) {
        if (own_load(&items[i], share) >= BUSY)
            items[busy++] = items[i];
    }
    qsort(items, busy, sizeof(*items), by_mask);
    for (uint32_t first = 0, end = 0; first < busy; first = end) {
        const uint32_t cpus = snug_min(items[first].thread->mask_cpus, step->cpus);
        double load = 0;

        while (end < busy && by_mask(&items[first], &items[end]) == 0)
            load += own_load(&items[end++], share);
        total += load;
        usable += lesser(load, cpus);
        if (load < CROWDED * cpus || is_partial)
            continue;
        crowded_cpus += cpus;
        while (first < end)
            items[crowded++] = items[first++];
    }
    if (total >= CROWDED * step->cpus || (crowded && usable > step->cores - 1 + SLACK)) {
        interval->finding = SNUG_OVERSUBSCRIBED;
        interval->cores_lost = step->cores;
    } else if (crowded) {
        interval->finding = SNUG_SHARED_CORES;
        interval->scene = scene_of(items, crowded);
        interval->scene.cpus = crowded_cpus;
        interval->programs = programs_of(items, crowded);
        interval->cores_lost = step->cores - usable;
    }
}

struct snug_interval snug_judge_interval(const struct snug_usage_step *step,
                                         const struct snug_sample *before,
                                         const struct snug_sample *after)
{
    struct snug_interval interval = {.seconds = after->time - before->time,
                                     .finding = SNUG_NO_FINDING};
    struct loads loads = {.count = after->count};

    for (uint32_t i = 0; i < after->count; i++) {
        loads.items[i] = load_of(&after->threads[i], before, &interval);
        loads.total += loads.items[i].ran + loads.items[i].waited;
    }
    /* The first lacks orphans that have ended, and the second all threads that have. */
    interval.cpu_seconds = greater(after->cpu_seconds - before->cpu_seconds, interval.ran);
    interval.scene = scene_of(loads.items, loads.count);
    interval.scene.cpus = step->cpus;
    interval.programs = programs_of(loads.items, loads.count);

    const uint32_t needed = cores_needed(&loads, after, &interval);
    const double wanted = lesser(loads.total, step->cpus) * interval.seconds;
    const double share = interval.cpu_seconds < wanted ? interval.cpu_seconds / wanted : 1;

    find_crowding(step, after->is_partial, share, &loads, &interval);
    if (interval.finding == SNUG_NO_FINDING)
        find_idle_cores(step, after, needed, &interval);
    interval.scene.has_mpirun = after->has_mpirun;
    interval.scene.is_partial = after->is_partial;
    return interval;
}
