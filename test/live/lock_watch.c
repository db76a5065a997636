/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Preloaded into slurmctld. It appends "THREAD HELD TAKEN" to the file $LOCK_WATCH whenever a
 * thread takes one of Slurm's global locks while it holds another; for Slurm's threads, only the
 * first time. If snug's thread finds a link $LOCK_WATCH_SIGNAL to a number, it sends the controller
 * that signal, and keeps its locks for two seconds more.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { MOST_HELD = 64, MOST_PAIRS = 4096 };

static _Thread_local const void *held[MOST_HELD];
static _Thread_local size_t held_count;

static int pass_on(const char *name, pthread_rwlock_t *lock)
{
    void *const address = dlsym(RTLD_NEXT, name);
    int (*function)(pthread_rwlock_t *) = NULL;

    memcpy(&function, &address, sizeof(address));
    return function(lock);
}

static bool is_snugs_thread(void)
{
    char name[16] = "";

    prctl(PR_GET_NAME, name);
    return strcmp(name, "snug") == 0;
}

static bool is_new_pair(const void *first, const void *second)
{
    static _Atomic size_t seen[MOST_PAIRS];
    const size_t pair = (size_t)first * 1000003 + (size_t)second;

    return atomic_exchange(&seen[pair % (MOST_PAIRS - 3)], pair) != pair;
}

static void note(const void *lock)
{
    Dl_info object;

    /* Those on the heap belong to single lists, and their addresses are used again. */
    if (!dladdr(lock, &object) || held_count == MOST_HELD)
        return;
    for (size_t i = 0; i < held_count; i++) {
        const bool is_ours = is_snugs_thread();
        const char *const path = getenv("LOCK_WATCH");
        FILE *const file =
            path && (is_ours || is_new_pair(held[i], lock)) ? fopen(path, "ae") : NULL;

        if (file) {
            fprintf(file, "%s %p %p\n", is_ours ? "snug" : "slurm", held[i], lock);
            fclose(file);
        }
    }
    held[held_count++] = lock;
}

static void signal_if_asked(void)
{
    const char *const path = getenv("LOCK_WATCH_SIGNAL");
    char number[8] = "";

    if (!path || readlink(path, number, sizeof(number) - 1) <= 0)
        return;
    unlink(path);
    kill(getpid(), (int)strtol(number, NULL, 10));
    sleep(2);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved */
int pthread_rwlock_rdlock(pthread_rwlock_t *lock)
{
    note(lock);
    return pass_on("pthread_rwlock_rdlock", lock);
}

int pthread_rwlock_wrlock(pthread_rwlock_t *lock)
{
    note(lock);
    return pass_on("pthread_rwlock_wrlock", lock);
}

int pthread_rwlock_unlock(pthread_rwlock_t *lock)
{
    for (size_t i = 0; i < held_count; i++) {
        if (held[i] != lock)
            continue;
        if (held_count > 1 && is_snugs_thread())
            signal_if_asked();
        held[i] = held[--held_count];
        break;
    }
    return pass_on("pthread_rwlock_unlock", lock);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
