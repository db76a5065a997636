/* SPDX-License-Identifier: GPL-2.0-or-later */
/* No file that is read here needs a process's memory map, so a job is never made to wait. */
#include "plugins/spank/processes.h"

#include <dirent.h>
#include <fcntl.h>
#include <sched.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/minmax.h"

enum { MOST_CPUS = 8192, LONGEST_ID = sizeof("4194304 ") };

struct walk {
    struct snug_sample *sample;
    uint64_t ticks;
    uint32_t threads_tried;
    uint32_t count;
    pid_t processes[SNUG_MOST_SAMPLED_THREADS];
    char text[SNUG_MOST_SAMPLED_THREADS * LONGEST_ID]; /* the file that was read last */
};

/* A `thread` of 0 is the whole process. The kernel gives a list of children a page at a time. */
static bool read_file(struct walk *walk, pid_t process, pid_t thread, const char *name)
{
    char path[64];
    size_t length = 0;
    ssize_t more;

    if (thread)
        snprintf(path, sizeof(path), "/proc/%d/task/%d/%s", (int)process, (int)thread, name);
    else
        snprintf(path, sizeof(path), "/proc/%d/%s", (int)process, name);

    const int file = open(path, O_RDONLY | O_CLOEXEC);

    if (file < 0)
        return false;
    do {
        more = read(file, walk->text + length, sizeof(walk->text) - 1 - length);
        length += more > 0 ? (size_t)more : 0;
    } while (more > 0 && walk->text[length - 1] != '\n');
    close(file);
    walk->text[length] = '\0';
    return more >= 0;
}

static bool read_stat(struct walk *walk, pid_t process, pid_t thread, struct snug_stat *stat)
{
    return read_file(walk, process, thread, "stat") && snug_parse_stat(walk->text, stat);
}

/* With a `session`, only those in it, and not the caller. */
static void add_children(struct walk *walk, pid_t process, pid_t thread, pid_t session)
{
    char *cursor = walk->text;

    walk->sample->is_partial |= walk->count == SNUG_MOST_SAMPLED_THREADS;
    if (walk->count == SNUG_MOST_SAMPLED_THREADS || !read_file(walk, process, thread, "children"))
        return;
    for (pid_t child; (child = (pid_t)strtol(cursor, &cursor, 10)) > 0 && *cursor == ' ';) {
        if (session && (getsid(child) != session || child == getpid()))
            continue;
        if (walk->count == SNUG_MOST_SAMPLED_THREADS)
            walk->sample->is_partial = true;
        else
            walk->processes[walk->count++] = child;
    }
}

static bool read_mask(struct snug_thread_sample *thread)
{
    uint64_t mask[MOST_CPUS / 64];

    if (sched_getaffinity((pid_t)thread->id, sizeof(mask), (cpu_set_t *)mask) != 0)
        return false;
    for (size_t i = 0; i < MOST_CPUS / 64; i++) {
        thread->mask_cpus += (uint32_t)__builtin_popcountll(mask[i]);
        thread->mask_hash =
            (thread->mask_hash ^ thread->mask_hash >> 29) * 0x9e3779b97f4a7c15 + mask[i];
    }
    return true;
}

static void add_thread(struct walk *walk, pid_t process, pid_t id, const struct snug_stat *whole)
{
    struct snug_thread_sample thread = {
        .id = (uint32_t)id, .process = (uint32_t)process, .program = whole->name};
    struct snug_stat own = *whole;

    walk->threads_tried++;
    if ((id == process || read_stat(walk, process, id, &own)) &&
        read_file(walk, process, id, "schedstat") && snug_parse_schedstat(walk->text, &thread) &&
        read_mask(&thread)) {
        thread.is_runnable = own.state == 'R';
        walk->sample->threads[walk->sample->count++] = thread;
    }
    add_children(walk, process, id, 0);
}

/* Takes the first `most` of its threads, which is at least 1. */
static void add_process(struct walk *walk, pid_t process, uint32_t most)
{
    struct snug_stat stat;
    char path[32];

    if (!read_stat(walk, process, 0, &stat)) {
        walk->sample->vanished++;
        return;
    }
    walk->ticks += stat.own_ticks + stat.children_ticks;
    snug_sample_note_process(walk->sample, &stat);
    add_thread(walk, process, process, &stat);
    if (stat.threads <= 1)
        return;
    snprintf(path, sizeof(path), "/proc/%d/task", (int)process);

    DIR *const threads = opendir(path);

    if (!threads) {
        walk->sample->is_partial = true;
        return;
    }
    for (const struct dirent *entry; (entry = readdir(threads));) {
        const pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);

        if (id <= 0 || id == process)
            continue;
        if (--most == 0) {
            walk->sample->is_partial = true;
            break;
        }
        add_thread(walk, process, id, &stat);
    }
    closedir(threads);
}

void sample_processes(struct snug_sample *sample)
{
    struct walk walk = {.sample = sample};
    struct snug_stat own;

    memset(sample, 0, offsetof(struct snug_sample, threads));
    if (read_stat(&walk, getpid(), 0, &own))
        walk.ticks = own.children_ticks;
    add_children(&walk, getpid(), getpid(), 0);
    /* slurmstepd is an orphan with a session of its own, so the step's orphans are its siblings. */
    add_children(&walk, getppid(), getppid(), getsid(0));
    for (uint32_t i = 0; i < walk.count; i++) {
        const uint32_t room = SNUG_MOST_SAMPLED_THREADS - walk.threads_tried;

        if (!room) {
            sample->is_partial = true;
            break;
        }
        /* Advice rests on the count of busy processes, so each gets a share of the room. */
        add_process(&walk, walk.processes[i], snug_divide_up(room, walk.count - i + 1));
    }
    sample->cpu_seconds = (double)walk.ticks / (double)sysconf(_SC_CLK_TCK);
    snug_sample_finish(sample);
}
