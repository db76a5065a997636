/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/spank/gpu_roll.h"

#include <stdatomic.h>
#include <stddef.h>
#include <sys/mman.h>
#include <time.h>

enum { OPEN, COMPLETE, ABANDONED };
enum { PATIENCE_IN_MILLISECONDS = 3000 };

struct gpu_roll {
    uint32_t tasks;
    atomic_uint entered;
    atomic_int state;
    snug_gpu_set gpus[];
};

static size_t size_for(uint32_t tasks)
{
    return sizeof(struct gpu_roll) + tasks * sizeof(snug_gpu_set);
}

struct gpu_roll *gpu_roll_create(uint32_t tasks)
{
    struct gpu_roll *const roll =
        mmap(NULL, size_for(tasks), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    if (roll == MAP_FAILED)
        return NULL;
    roll->tasks = tasks;
    return roll;
}

void gpu_roll_destroy(struct gpu_roll *roll)
{
    if (roll)
        munmap(roll, size_for(roll->tasks));
}

/* The first to close the roll decides for all. */
static void close_roll(struct gpu_roll *roll, int state)
{
    int expected = OPEN;

    atomic_compare_exchange_strong(&roll->state, &expected, state);
}

const snug_gpu_set *gpu_roll_enter(struct gpu_roll *roll, uint32_t task, snug_gpu_set gpus)
{
    const struct timespec millisecond = {.tv_nsec = 1000000};

    roll->gpus[task] = gpus;
    if (atomic_fetch_add(&roll->entered, 1) + 1 == roll->tasks)
        close_roll(roll, COMPLETE);
    for (int waited = 0; atomic_load(&roll->state) == OPEN; waited++) {
        if (waited == PATIENCE_IN_MILLISECONDS)
            close_roll(roll, ABANDONED);
        else
            nanosleep(&millisecond, NULL);
    }
    return atomic_load(&roll->state) == COMPLETE ? roll->gpus : NULL;
}
