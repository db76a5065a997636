/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/lend/move.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/minmax.h"
#include "plugins/lend/driver.h"
#include "plugins/lend/job.h"
#include "plugins/lend/journal.h"
#include "plugins/lend/memory.h"

enum {
    SECONDS_TO_ANSWER = SECONDS_TO_LOCK + 6,
    LEAST_MEGABYTES_A_SECOND = 500, /* an H100 saves 2,300 */
    SECONDS_TO_VACATE = 120,        /* for processes that the preemptor has left on the GPU */
    MEGABYTES_BESIDE_COPY = 64,     /* for each process; the driver's own need is not documented */
    MOST_ROUNDS_OF_STOPPING = 8,
};

static struct gpu_reply reply;

/* The driver gets no answer from a process while that is suspended. */
static enum driver_wait keep_waiting(void)
{
    const struct job job = job_look();

    if (job.state == JOB_HAS_ENDED)
        return DRIVER_WAIT_ENDS;
    return job.state == JOB_IS_SUSPENDED ? DRIVER_WAIT_BEGINS_ANEW : DRIVER_WAIT_COUNTS;
}

static bool look(struct snug_error *error)
{
    return driver_call((struct gpu_request){.operation = GPU_LOOK, .gpu = journal.gpu},
                       SECONDS_TO_ANSWER, NULL, &reply) ||
           snug_fail(error, "%s", reply.error.text);
}

/* A process that has ended needs nothing, and counts as running. */
static bool call(enum gpu_operation operation, struct process process, struct snug_error *error)
{
    const struct gpu_request request = {.operation = operation, .pid = process.pid};
    const uint32_t seconds = SECONDS_TO_ANSWER + journal.copy / LEAST_MEGABYTES_A_SECOND;

    if (process_exists(process) && driver_call(request, seconds, keep_waiting, &reply))
        return true;
    reply.state = GPU_RUNNING;
    return !process_exists(process) || snug_fail(error, "%s", reply.error.text);
}

static bool call_for_all(enum gpu_operation operation, struct snug_error *error)
{
    for (size_t i = 0; i < journal.on_gpu.count; i++) {
        if (!call(operation, journal.on_gpu.items[i], error))
            return false;
    }
    return true;
}

static bool cannot_write(struct snug_error *error)
{
    return snug_fail(error, "SlurmdSpoolDir: %s", strerror(errno));
}

static uint32_t milliseconds_since(struct timespec start)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint32_t)((now.tv_sec - start.tv_sec) * 1000 + (now.tv_nsec - start.tv_nsec) / 1000000);
}

/* Whether the last look has shown a process on the GPU that is none of `own`. */
static bool has_other_user(struct processes own)
{
    for (uint32_t i = 0; i < reply.user_count; i++) {
        if (!reply.users[i].is_elsewhere && !process_among(own, reply.users[i].pid))
            return true;
    }
    return false;
}

/* The job's processes that have been resumed may have begun to use the GPU anew. */
static bool is_vacant(uint32_t needed, struct snug_error *error)
{
    struct processes own = {0};

    if (!look(error))
        return false;
    if (has_other_user(journal.on_gpu))
        job_list_processes(&own);

    const bool is_shared = has_other_user(journal.on_gpu) && has_other_user(own);
    uint64_t available = reply.free_megabytes;

    free(own.items);
    for (uint32_t i = 0; i < reply.user_count; i++) {
        if (!reply.users[i].is_elsewhere && process_among(journal.on_gpu, reply.users[i].pid))
            available += reply.users[i].megabytes;
    }
    if (is_shared)
        return snug_fail(error, "another job's process is still on the GPU");
    return available >= needed ||
           snug_fail(error, "the GPU has %llu of the %u MB that it needs free",
                     (unsigned long long)available, needed);
}

static bool wait_until_vacant(struct snug_error *error)
{
    const uint32_t beside = (uint32_t)journal.on_gpu.count * MEGABYTES_BESIDE_COPY;

    for (int waited = 0; !is_vacant((uint32_t)snug_left(journal.copy, beside), error); waited++) {
        const enum driver_wait wait = keep_waiting();

        if (waited == 0)
            printf("waits to be restored: %s\n", error->text);
        if (wait == DRIVER_WAIT_ENDS || waited >= SECONDS_TO_VACATE)
            return false;
        waited = wait == DRIVER_WAIT_BEGINS_ANEW ? 1 : waited;
        sleep(1);
    }
    return true;
}

/* All are restored before any is unlocked, since they may share memory on the GPU. */
static bool bring_back(struct snug_error *error)
{
    const struct processes on_gpu = journal.on_gpu;

    for (size_t i = 0; i < on_gpu.count; i++) {
        if (!call(GPU_GET_STATE, on_gpu.items[i], error) ||
            (reply.state == GPU_SAVED &&
             (!wait_until_vacant(error) || !call(GPU_RESTORE, on_gpu.items[i], error))))
            return false;
    }
    for (size_t i = 0; i < on_gpu.count; i++) {
        if (!call(GPU_GET_STATE, on_gpu.items[i], error) ||
            (reply.state == GPU_LOCKED && (!call(GPU_UNLOCK, on_gpu.items[i], error) ||
                                           !call(GPU_GET_STATE, on_gpu.items[i], error))))
            return false;
        if (reply.state != GPU_RUNNING)
            return snug_fail(error, "the driver has left a process in a failed state");
    }
    return true;
}

static void continue_job(void)
{
    for (size_t i = 0; i < journal.stopped.count; i++)
        process_signal(journal.stopped.items[i], SIGCONT);
}

void move_abandon(void)
{
    continue_job();
    journal_remove();
}

struct snug_loan_answer move_back(void)
{
    struct snug_loan_answer answer = {.outcome = SNUG_GPU_RESTORED, .copy = journal.copy};
    struct snug_error error;
    struct timespec start;

    clock_gettime(CLOCK_MONOTONIC, &start);
    if (journal.emptied_for)
        journal_add("emptied 0");
    continue_job();
    if (bring_back(&error)) {
        memory_lower_limits();
    } else {
        answer.outcome = SNUG_GPU_BROKEN;
        snprintf(answer.reason, sizeof(answer.reason), "%.199s", error.text);
    }
    answer.milliseconds = milliseconds_since(start);
    driver_close();
    if (answer.outcome == SNUG_GPU_RESTORED)
        journal_remove();
    return answer;
}

/* After a look. Only what is on the GPU and in the job is ever handed to the driver. */
static bool note_users(struct processes own, struct snug_error *error)
{
    if (has_other_user(own))
        return snug_fail(error, "a process that is not the job's is on its GPU");
    for (uint32_t i = 0; i < reply.user_count; i++) {
        const struct process *const process = process_among(own, reply.users[i].pid);

        if (process && reply.users[i].is_elsewhere)
            return snug_fail(error, "it uses another GPU than its own");
        /* The signal that has resumed the job may be on its way. */
        for (int tenths = 0; process && process_is_stopped(*process); tenths++) {
            if (tenths == 50)
                return snug_fail(error, "one of its processes on the GPU is stopped");
            usleep(100000);
        }
        if (process && !journal_add("on-gpu %d %llu", process->pid, process->started))
            return cannot_write(error);
    }
    return true;
}

static bool find_users(struct snug_error *error)
{
    struct processes own;
    const bool is_found =
        (job_list_processes(&own) || snug_fail(error, "slurmd does not list its processes")) &&
        note_users(own, error);

    free(own.items);
    return is_found;
}

/* After a look. */
static bool copy_fits(const struct snug_loan *loan, struct snug_loan_answer *answer,
                      struct snug_error *error)
{
    const uint64_t spare = memory_to_spare();
    uint64_t copy = 0;

    for (uint32_t i = 0; i < reply.user_count; i++)
        copy += reply.users[i].is_elsewhere ? 0 : reply.users[i].megabytes + MEGABYTES_BESIDE_COPY;
    answer->copy = (uint32_t)snug_min64(copy, UINT32_MAX);
    if (copy > loan->room)
        return snug_fail(error,
                         "its copy of %u MB exceeds the %u MB that SuspendMemory and the node's "
                         "other jobs leave",
                         answer->copy, loan->room);
    return copy <= spare ||
           snug_fail(error, "its copy of %u MB exceeds the %llu MB that the node has to spare",
                     answer->copy, (unsigned long long)spare);
}

static bool raise_limits(uint32_t copy, struct snug_error *error)
{
    for (size_t i = 0; i < journal.on_gpu.count; i++) {
        if (!memory_raise_limits(journal.on_gpu.items[i], copy, error))
            return false;
    }
    return journal_add("copy %u", copy) || cannot_write(error);
}

/* Until Slurm suspends the job, it must start nothing on the GPU, and not grow into the copy's
 * room. */
static bool stop_job(struct snug_error *error)
{
    for (size_t round = 0, before = SIZE_MAX; before != journal.stopped.count; round++) {
        struct processes own;
        bool is_noted = true;

        before = journal.stopped.count;
        if (round == MOST_ROUNDS_OF_STOPPING || !job_list_processes(&own))
            return snug_fail(error, "its processes cannot all be found");
        for (const struct process *one = own.items; is_noted && one < own.items + own.count;
             one++) {
            if (process_is_stopped(*one) || process_among(journal.stopped, one->pid))
                continue;
            is_noted = journal_add("stopped %d %llu", one->pid, one->started);
            process_signal(*one, is_noted ? SIGSTOP : 0);
        }
        free(own.items);
        if (!is_noted)
            return cannot_write(error);
    }
    return true;
}

static bool is_empty(struct snug_error *error)
{
    return look(error) && (!has_other_user((struct processes){0}) ||
                           snug_fail(error, "a further process has begun to use its GPU"));
}

/* What the driver refuses once, it would refuse again. */
static enum snug_loan_outcome empty_gpu(const struct snug_loan *loan,
                                        struct snug_loan_answer *answer, struct snug_error *error)
{
    if (!(journal_add("gpu %u", loan->gpu) || cannot_write(error)) || !look(error))
        return SNUG_GPU_NEVER;
    if (!copy_fits(loan, answer, error) || !find_users(error))
        return SNUG_GPU_NOT_NOW;
    if (!call_for_all(GPU_LOCK, error) || !look(error))
        return SNUG_GPU_NEVER;
    /* Only now can it no longer grow. */
    if (!copy_fits(loan, answer, error))
        return SNUG_GPU_NOT_NOW;
    if (!raise_limits(answer->copy, error) || !call_for_all(GPU_SAVE, error))
        return SNUG_GPU_NEVER;
    return stop_job(error) && is_empty(error) &&
                   (journal_add("emptied %u", loan->request) || cannot_write(error))
               ? SNUG_GPU_EMPTIED
               : SNUG_GPU_NOT_NOW;
}

struct snug_loan_answer move_off_gpu(const struct snug_loan *loan)
{
    struct snug_loan_answer answer = {.copy = loan->copy};
    struct snug_error error;
    struct timespec start;

    clock_gettime(CLOCK_MONOTONIC, &start);
    answer.outcome = empty_gpu(loan, &answer, &error);
    answer.milliseconds = milliseconds_since(start);
    /* Nothing of snug's is to stay on the GPU. */
    driver_close();
    if (answer.outcome == SNUG_GPU_EMPTIED)
        return answer;
    snprintf(answer.reason, sizeof(answer.reason), "%.199s", error.text);
    if (move_back().outcome == SNUG_GPU_BROKEN)
        answer.outcome = SNUG_GPU_BROKEN;
    return answer;
}
