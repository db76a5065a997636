/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/spank/sampler.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>

#include "plugins/compat/stepd.h"
#include "plugins/spank/processes.h"

enum { STACK_SIZE = 512 * 1024 };
/* Slurm tells a plugin of no suspension, so the thread asks this often, in seconds. */
static const double LONGEST_NAP = 2;

/* Static, since the thread may outlast the last hook. */
static struct {
    struct snug_usage_step step;
    uint32_t least_seconds;
    suspension_test *tests_suspension;
    pthread_mutex_t lock; /* for the members below, and never held over a system call */
    bool is_stopped;
    bool is_suspended;
    double counted_until;
    struct snug_step_usage usage;
} sampler = {.lock = PTHREAD_MUTEX_INITIALIZER};

static double seconds_on(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Time counts only if the step was running at both its ends. Call it with the lock. */
static void count_time(double now, bool is_suspended)
{
    if (!is_suspended && !sampler.is_suspended && now > sampler.counted_until)
        sampler.usage.seconds += now - sampler.counted_until;
    sampler.counted_until = now;
    sampler.is_suspended = is_suspended;
}

/* Returns false once the sampler is stopped. */
static bool sleep_until(double due, bool *was_suspended)
{
    bool is_stopped = false;
    bool is_suspended = false;

    for (double now = seconds_on(CLOCK_MONOTONIC); !is_stopped && (now < due || is_suspended);) {
        const double nap = is_suspended || due - now > LONGEST_NAP ? LONGEST_NAP : due - now;
        const time_t whole = (time_t)nap;

        nanosleep(
            &(struct timespec){.tv_sec = whole, .tv_nsec = (long)((nap - (double)whole) * 1e9)},
            NULL);
        now = seconds_on(CLOCK_MONOTONIC);
        is_suspended = sampler.tests_suspension();
        *was_suspended |= is_suspended;
        pthread_mutex_lock(&sampler.lock);
        count_time(now, is_suspended);
        is_stopped = sampler.is_stopped;
        pthread_mutex_unlock(&sampler.lock);
    }
    return !is_stopped;
}

static void add_interval(const struct snug_sample *before, const struct snug_sample *after)
{
    const struct snug_interval interval = snug_judge_interval(&sampler.step, before, after);

    pthread_mutex_lock(&sampler.lock);
    snug_usage_add(&sampler.usage, &interval);
    pthread_mutex_unlock(&sampler.lock);
}

static void *sample_step(void *unused)
{
    const double start = seconds_on(CLOCK_MONOTONIC);
    struct snug_sample *const samples = calloc(2, sizeof(*samples));
    double due = start + snug_sampling_pause(sampler.least_seconds, 0, 0);
    bool was_suspended = false;

    if (!samples)
        return unused;
    pthread_setname_np(pthread_self(), "snug-usage");
    samples[0].time = start;
    for (size_t turn = 1; sleep_until(due, &was_suspended); turn = !turn) {
        const double cpu_before = seconds_on(CLOCK_THREAD_CPUTIME_ID);

        sample_processes(&samples[turn]);
        samples[turn].time = seconds_on(CLOCK_MONOTONIC);
        if (samples[turn].count && !was_suspended)
            add_interval(&samples[!turn], &samples[turn]);
        was_suspended = false;
        due = samples[turn].time +
              snug_sampling_pause(sampler.least_seconds, samples[turn].time - start,
                                  seconds_on(CLOCK_THREAD_CPUTIME_ID) - cpu_before);
    }
    free(samples);
    return unused;
}

/* Slurm unloads the plugin at the step's end, when the thread may still be in its code. */
static bool stay_loaded(void)
{
    Dl_info plugin;

    return dladdr(&sampler, &plugin) &&
           dlopen(plugin.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

bool sampler_start(const struct snug_usage_step *step, uint32_t least_seconds)
{
    pthread_attr_t attributes;
    pthread_t thread;
    sigset_t all;
    sigset_t own;

    sampler.step = *step;
    sampler.least_seconds = least_seconds;
    sampler.counted_until = seconds_on(CLOCK_MONOTONIC);
    sampler.tests_suspension = stepd_suspension_test();
    if (!sampler.tests_suspension || !stay_loaded() || pthread_attr_init(&attributes) != 0)
        return false;
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &own);

    const bool is_started = pthread_create(&thread, &attributes, sample_step, NULL) == 0;

    pthread_sigmask(SIG_SETMASK, &own, NULL);
    pthread_attr_destroy(&attributes);
    return is_started;
}

struct snug_step_usage sampler_stop(void)
{
    const double now = seconds_on(CLOCK_MONOTONIC);

    pthread_mutex_lock(&sampler.lock);
    count_time(now, false);
    sampler.is_stopped = true;

    const struct snug_step_usage usage = sampler.usage;

    pthread_mutex_unlock(&sampler.lock);
    return usage;
}
