/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/spank/gpu_barrier.h"

#include <stdatomic.h>
#include <stddef.h>
#include <sys/mman.h>
#include <time.h>

enum { OPEN, COMPLETE, TIMED_OUT };
enum { TIMEOUT_IN_MILLISECONDS = 3000 };

struct gpu_barrier {
    uint32_t tasks;
    atomic_uint arrived;
    atomic_int state;
    snug_gpu_set gpus[];
};

static size_t size_for(uint32_t tasks)
{
    return sizeof(struct gpu_barrier) + tasks * sizeof(snug_gpu_set);
}

struct gpu_barrier *gpu_barrier_create(uint32_t tasks)
{
    struct gpu_barrier *const barrier =
        mmap(NULL, size_for(tasks), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    if (barrier == MAP_FAILED)
        return NULL;
    barrier->tasks = tasks;
    return barrier;
}

void gpu_barrier_destroy(struct gpu_barrier *barrier)
{
    if (barrier)
        munmap(barrier, size_for(barrier->tasks));
}

/* Only the first call takes effect, so that all tasks see the same outcome. */
static void release(struct gpu_barrier *barrier, int state)
{
    int expected = OPEN;

    atomic_compare_exchange_strong(&barrier->state, &expected, state);
}

const snug_gpu_set *gpu_barrier_wait(struct gpu_barrier *barrier, uint32_t task, snug_gpu_set gpus)
{
    const struct timespec millisecond = {.tv_nsec = 1000000};

    barrier->gpus[task] = gpus;
    if (atomic_fetch_add(&barrier->arrived, 1) + 1 == barrier->tasks)
        release(barrier, COMPLETE);
    for (int waited = 0; atomic_load(&barrier->state) == OPEN; waited++) {
        if (waited == TIMEOUT_IN_MILLISECONDS)
            release(barrier, TIMED_OUT);
        else
            nanosleep(&millisecond, NULL);
    }
    return atomic_load(&barrier->state) == COMPLETE ? barrier->gpus : NULL;
}
