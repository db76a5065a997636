/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Preloaded beside AddressSanitizer, whose allocator takes no care of fork(): a child hangs if
 * another thread of its parent was allocating. This fork() lets a child go on only if all other
 * threads slept throughout, and otherwise tries again.
 */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* How often the thread has gone to sleep, or -1 if it is not asleep now. */
static long sleeps_of(const char *thread)
{
    static const char key[] = "\nvoluntary_ctxt_switches:";
    char text[8192] = "";

    snprintf(text, sizeof(text), "/proc/self/task/%s/status", thread);

    FILE *const file = fopen(text, "re");

    if (!file)
        return -1;
    text[fread(text, 1, sizeof(text) - 1, file)] = '\0';
    fclose(file);

    const char *const count = strstr(text, key);

    return count && strstr(text, "\nState:\tS") ? strtol(count + strlen(key), NULL, 10) : -1;
}

/* Changes whenever another thread has run, and is -1 while one does. */
static long mark_of_others(void)
{
    DIR *const threads = opendir("/proc/self/task");
    long mark = 0;

    if (!threads)
        return 0;
    for (const struct dirent *entry; mark >= 0 && (entry = readdir(threads));) {
        const long id = strtol(entry->d_name, NULL, 10);
        const long sleeps = id == 0 || id == gettid() ? 0 : sleeps_of(entry->d_name);

        mark = sleeps < 0 ? -1 : mark + id + sleeps;
    }
    closedir(threads);
    return mark;
}

static pid_t fork_in_quiet(void)
{
    void *const address = dlsym(RTLD_NEXT, "fork");
    pid_t (*real_fork)(void) = NULL;

    memcpy(&real_fork, &address, sizeof(address));
    for (;; usleep(2000)) {
        const long before = mark_of_others();
        int gate[2];
        char ignored = 0;

        if (before < 0)
            continue;
        if (pipe(gate) != 0)
            return -1;

        const pid_t child = real_fork();
        const int is_spoilt = child > 0 && mark_of_others() != before;

        if (is_spoilt) {
            kill(child, SIGKILL);
            waitpid(child, NULL, 0);
        } else if (child != 0) {
            /* A byte, because a child of another thread may hold the pipe open. */
            (void)!write(gate[1], "", 1);
        }
        close(gate[1]);
        while (child == 0 && read(gate[0], &ignored, 1) < 0 && errno == EINTR)
            continue;
        close(gate[0]);
        if (!is_spoilt)
            return child;
    }
}

pid_t fork(void)
{
    /* Two threads that tried at once would spoil each other's tries for ever. */
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

    pthread_mutex_lock(&turn);

    const pid_t child = fork_in_quiet();

    pthread_mutex_unlock(&turn);
    return child;
}
