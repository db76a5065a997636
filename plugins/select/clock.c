/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/clock.h"

#include <pthread.h>

#include "plugins/controller/report.h"

/* Past this many, the latest are dropped: their jobs ask again when the scheduler next tries them.
 */
enum { MOST_ALARMS = 256 };

static const long TICK_NANOSECONDS = 500000000;

/* Never held while waiting for slurmctld's locks, whose holders call in here. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_t thread;
static bool is_running;
static bool must_stop;
static bool (*tick_function)(void);
static bool is_ticking;
static time_t alarms[MOST_ALARMS]; /* the earliest first */
static size_t alarm_count;

static bool work_under_locks(bool ticks, bool wakes_scheduler)
{
    /* What the scheduler takes. lock_slurmctld() takes them in Slurm's order. */
    const slurmctld_lock_t locks = {.conf = READ_LOCK,
                                    .job = WRITE_LOCK,
                                    .node = WRITE_LOCK,
                                    .part = READ_LOCK,
                                    .fed = READ_LOCK};

    lock_slurmctld(locks);
    if (controller_is_in_charge()) {
        ticks = ticks && tick_function();
        if (wakes_scheduler) {
            /* Backfill sleeps for as long as no job has changed. */
            last_job_update = time(NULL);
            queue_job_scheduler();
        }
    }
    unlock_slurmctld(locks);
    return ticks;
}

/*
 * Returns whether to tick again. A controller that stops or stands down waits for the threads that
 * it counts, and does not save its state if it then finds a lock taken. So this thread is counted
 * before it asks who is in charge: either it is waited for, or it keeps off the locks.
 */
static bool do_work(bool ticks, bool wakes_scheduler)
{
    server_thread_incr();
    if (controller_is_in_charge())
        ticks = work_under_locks(ticks, wakes_scheduler);
    server_thread_decr();
    return ticks;
}

static void sleep_until_due(void)
{
    /* time() lags the precise clock by a few milliseconds. */
    struct timespec deadline = {.tv_sec = alarms[0], .tv_nsec = TICK_NANOSECONDS / 20};

    if (is_ticking) {
        clock_gettime(CLOCK_REALTIME, &deadline);
        deadline.tv_sec += deadline.tv_nsec / TICK_NANOSECONDS;
        deadline.tv_nsec = (deadline.tv_nsec + TICK_NANOSECONDS) % (2 * TICK_NANOSECONDS);
    }
    if (is_ticking || alarm_count)
        pthread_cond_timedwait(&changed, &mutex, &deadline);
    else
        pthread_cond_wait(&changed, &mutex);
}

static bool take_due_alarms(void)
{
    const time_t now = time(NULL);
    size_t due = 0;

    while (due < alarm_count && alarms[due] <= now)
        due++;
    alarm_count -= due;
    memmove(alarms, alarms + due, alarm_count * sizeof(*alarms));
    return due > 0;
}

static void *run(void *unused)
{
    pthread_mutex_lock(&mutex);
    while (!must_stop) {
        sleep_until_due();

        const bool wakes_scheduler = take_due_alarms();
        const bool ticks = is_ticking;

        if (must_stop || !(ticks || wakes_scheduler))
            continue;
        is_ticking = false;
        pthread_mutex_unlock(&mutex);

        const bool ticks_again = do_work(ticks, wakes_scheduler);

        pthread_mutex_lock(&mutex);
        is_ticking |= ticks_again;
    }
    pthread_mutex_unlock(&mutex);
    return unused;
}

/* With the mutex held. */
static void rouse(void)
{
    pthread_cond_signal(&changed);
    if (is_running)
        return;
    is_running = pthread_create(&thread, NULL, run, NULL) == 0;
    if (is_running)
        pthread_setname_np(thread, "snug");
    else
        log_internal_error(NULL, "cannot start a thread");
}

void clock_wake_scheduler_at(time_t when)
{
    size_t place = 0;

    pthread_mutex_lock(&mutex);
    while (place < alarm_count && alarms[place] < when)
        place++;
    if (place < MOST_ALARMS && (place == alarm_count || alarms[place] != when)) {
        alarm_count += alarm_count < MOST_ALARMS;
        memmove(alarms + place + 1, alarms + place, (alarm_count - place - 1) * sizeof(*alarms));
        alarms[place] = when;
        rouse();
    }
    pthread_mutex_unlock(&mutex);
}

void clock_set_tick(bool (*tick)(void))
{
    tick_function = tick;
}

void clock_start_ticking(void)
{
    pthread_mutex_lock(&mutex);
    if (!is_ticking || !is_running)
        rouse();
    is_ticking = true;
    pthread_mutex_unlock(&mutex);
}

void clock_stop(void)
{
    pthread_mutex_lock(&mutex);

    const bool was_running = is_running;

    must_stop = true;
    pthread_cond_signal(&changed);
    pthread_mutex_unlock(&mutex);
    if (was_running)
        pthread_join(thread, NULL);
    is_running = must_stop = false;
}
