/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/loan_wake.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>

#include "common/array.h"
#include "common/cluster/loan.h"
#include "plugins/controller/policy.h"
#include "plugins/controller/report.h"
#include "src/common/slurm_protocol_api.h"

struct message {
    uint32_t job_id;
    char *node;
    char *socket; /* slurmd expands %n and %h */
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct {
    uint32_t *items;
    size_t count;
} unheard;

static void release(struct message *message)
{
    xfree(message->node);
    xfree(message->socket);
    free(message);
    server_thread_decr();
}

/* Slurm's agent would take a refusal for a node that does not respond. */
static void *send_message(void *argument)
{
    struct message *const message = argument;
    const int result = slurm_forward_data(&message->node, message->socket, 1, "");

    if (result == ENOENT || result == ECONNREFUSED || result == EACCES) {
        pthread_mutex_lock(&mutex);
        SNUG_APPEND(unheard, message->job_id);
        pthread_mutex_unlock(&mutex);
    }
    release(message);
    return NULL;
}

void loan_wake(const job_record_t *job, const node_record_t *node)
{
    struct message *const message = snug_allocate(1, sizeof(*message));
    pthread_t thread;

    *message = (struct message){
        job->job_id, xstrdup(node->name),
        xstrdup_printf("%s/" SNUG_LOAN_SOCKET "%u", slurm_conf.slurmd_spooldir, job->job_id)};
    /* A controller that stops waits for the threads that it counts, but not for their last steps.
     */
    server_thread_incr();
    (void)dlopen(SNUG_WRAPPER_SONAME, RTLD_LAZY | RTLD_NOLOAD);
    if (pthread_create(&thread, NULL, send_message, message) == 0) {
        pthread_detach(thread);
        return;
    }
    log_internal_error(job, "cannot start a thread");
    release(message);
}

bool loan_wake_has_failed(uint32_t job_id)
{
    size_t kept = 0;

    pthread_mutex_lock(&mutex);

    const size_t before = unheard.count;

    for (size_t i = 0; i < before; i++) {
        if (unheard.items[i] != job_id)
            unheard.items[kept++] = unheard.items[i];
    }
    unheard.count = kept;
    pthread_mutex_unlock(&mutex);
    return kept < before;
}
