/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/state.h"

#include <pthread.h>

#include "plugins/controller/report.h"

struct state state;

/* Never contended while the lock rule holds. */
static pthread_mutex_t in_use = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

void state_enter(void)
{
    if (pthread_mutex_trylock(&in_use) != 0) {
        log_internal_error(NULL, "two threads are in the select plugin");
        pthread_mutex_lock(&in_use);
    }
    if (state.cluster && !holds_job_write_lock())
        log_internal_error(NULL, "the select plugin is called without the job write lock");
}

int state_leave(int result)
{
    pthread_mutex_unlock(&in_use);
    return result;
}
