/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/clock.h"

#include <pthread.h>

#include "plugins/controller/report.h"

/* Never held while waiting for slurmctld's locks, whose holders call in here. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_t thread;
static bool is_running;
static bool must_stop;
static time_t wake_at; /* 0 for never */

static void wake_scheduler(void)
{
    const slurmctld_lock_t locks = {.job = WRITE_LOCK};

    lock_slurmctld(locks);
    if (controller_is_in_charge()) {
        /* Backfill sleeps for as long as no job has changed. */
        last_job_update = time(NULL);
        queue_job_scheduler();
    }
    unlock_slurmctld(locks);
}

static void *run(void *unused)
{
    pthread_mutex_lock(&mutex);
    while (!must_stop) {
        if (!wake_at) {
            pthread_cond_wait(&changed, &mutex);
        } else if (time(NULL) < wake_at) {
            /* time() lags the precise clock by up to a tick. */
            const struct timespec deadline = {.tv_sec = wake_at, .tv_nsec = 20000000};

            pthread_cond_timedwait(&changed, &mutex, &deadline);
        } else {
            wake_at = 0;
            pthread_mutex_unlock(&mutex);
            wake_scheduler();
            pthread_mutex_lock(&mutex);
        }
    }
    pthread_mutex_unlock(&mutex);
    return unused;
}

void clock_wake_scheduler_at(time_t when)
{
    pthread_mutex_lock(&mutex);
    if (!wake_at || when < wake_at) {
        wake_at = when;
        pthread_cond_signal(&changed);
    }
    if (!is_running) {
        is_running = pthread_create(&thread, NULL, run, NULL) == 0;
        if (!is_running)
            log_internal_error(NULL, "cannot start a thread");
    }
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
