/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/timer.h"

#include <pthread.h>

#include "common/cluster/job.h"
#include "plugins/controller/report.h"

static const long NANOSECONDS = 1000000000;

static struct {
    /* Guards the rest. Never held while waiting for slurmctld's locks, whose holders call here. */
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    pthread_t thread;
    bool is_running;
    bool must_stop;
    time_t due;
    time_t (*work)(void);
} timer = {
    .mutex = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER, .due = SNUG_NEVER};

/*
 * A controller that stops or stands down waits for the threads that it counts, and does not save
 * its state if it then finds a lock taken. So this thread is counted before it asks who is in
 * charge: either it is waited for, or it keeps off the locks.
 */
static time_t work_under_locks(void)
{
    /* What the scheduler takes. lock_slurmctld() takes them in Slurm's order. */
    const slurmctld_lock_t locks = {.conf = READ_LOCK,
                                    .job = WRITE_LOCK,
                                    .node = WRITE_LOCK,
                                    .part = READ_LOCK,
                                    .fed = READ_LOCK};
    time_t next = 0;

    server_thread_incr();
    if (controller_is_in_charge()) {
        lock_slurmctld(locks);
        if (controller_is_in_charge())
            next = timer.work();
        unlock_slurmctld(locks);
    }
    server_thread_decr();
    return next;
}

static void pause_between_runs(void)
{
    struct timespec until;

    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += NANOSECONDS / 4;
    until.tv_sec += until.tv_nsec / NANOSECONDS;
    until.tv_nsec %= NANOSECONDS;
    while (!timer.must_stop && pthread_cond_timedwait(&timer.changed, &timer.mutex, &until) == 0)
        continue;
}

static void *run(void *unused)
{
    pthread_mutex_lock(&timer.mutex);
    while (!timer.must_stop) {
        if (timer.due == SNUG_NEVER) {
            pthread_cond_wait(&timer.changed, &timer.mutex);
        } else if (timer.due > time(NULL)) {
            /* time() lags the precise clock by a few milliseconds. */
            pthread_cond_timedwait(&timer.changed, &timer.mutex,
                                   &(struct timespec){timer.due, NANOSECONDS / 40});
        } else {
            timer.due = SNUG_NEVER;
            pthread_mutex_unlock(&timer.mutex);

            const time_t next = work_under_locks();

            pthread_mutex_lock(&timer.mutex);
            timer.due = MIN(timer.due, next);
            pause_between_runs();
        }
    }
    pthread_mutex_unlock(&timer.mutex);
    return unused;
}

void timer_set_work(time_t (*work)(void))
{
    timer.work = work;
}

void timer_wake_at(time_t when)
{
    pthread_mutex_lock(&timer.mutex);
    if (when < timer.due) {
        timer.due = when;
        pthread_cond_signal(&timer.changed);
    }
    if (timer.due != SNUG_NEVER && !timer.is_running) {
        timer.is_running = pthread_create(&timer.thread, NULL, run, NULL) == 0;
        if (timer.is_running)
            pthread_setname_np(timer.thread, "snug");
        else
            log_internal_error(NULL, "cannot start a thread");
    }
    pthread_mutex_unlock(&timer.mutex);
}

void timer_stop(void)
{
    pthread_mutex_lock(&timer.mutex);

    const bool was_running = timer.is_running;

    timer.must_stop = true;
    pthread_cond_signal(&timer.changed);
    pthread_mutex_unlock(&timer.mutex);
    if (was_running)
        pthread_join(timer.thread, NULL);
    timer.is_running = timer.must_stop = false;
}
