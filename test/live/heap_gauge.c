/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Preloaded into slurmctld by the long soak. Each second it appends the bytes that are allocated
 * and not yet freed to the file $HEAP_GAUGE. The resident size is too noisy to show a slow leak.
 */
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void *report(void *path)
{
    for (;; sleep(1)) {
        const struct mallinfo2 heap = mallinfo2();
        FILE *const file = fopen(path, "ae");

        if (!file)
            return NULL;
        fprintf(file, "%zu\n", heap.uordblks + heap.hblkhd);
        fclose(file);
    }
}

__attribute__((constructor)) static void start(void)
{
    char *const path = getenv("HEAP_GAUGE");
    sigset_t all;
    sigset_t before;
    pthread_t thread;

    if (!path)
        return;
    /* The controller's signals must not be delivered to this thread. */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_create(&thread, NULL, report, path);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    unsetenv("HEAP_GAUGE");
}
