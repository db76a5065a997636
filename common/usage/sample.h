/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the kernel has counted for a step's threads up to one moment, and the lines that tell it. */
#ifndef SNUG_USAGE_SAMPLE_H
#define SNUG_USAGE_SAMPLE_H

#include <stdbool.h>
#include <stdint.h>

enum { SNUG_MOST_SAMPLED_THREADS = 2048 };

/* As the kernel keeps it. The user chooses it, so it may hold any byte. */
struct snug_process_name {
    char text[16];
};

struct snug_thread_sample {
    uint32_t id;
    uint32_t process;
    struct snug_process_name program;
    bool is_runnable;
    uint32_t mask_cpus;
    uint64_t mask_hash;
    /* In seconds since its start: on a CPU, and ready but without one. */
    double ran;
    double waited;
    uint64_t turns; /* on a CPU. A wait is counted only when it ends in one */
};

struct snug_sample {
    double time;        /* in seconds, on any clock */
    double cpu_seconds; /* also of processes that have ended */
    bool is_partial;    /* there were more threads than fit */
    bool has_stopped;   /* by a signal or a debugger */
    bool has_srun;
    bool has_mpirun;
    uint32_t vanished; /* processes that ended while the sample was taken */
    uint32_t count;
    struct snug_thread_sample threads[SNUG_MOST_SAMPLED_THREADS];
};

/* A line of /proc/PID/stat or /proc/PID/task/TID/stat. */
struct snug_stat {
    struct snug_process_name name;
    char state;
    uint64_t own_ticks;
    uint64_t children_ticks; /* of those that it has waited for */
    uint64_t threads;
};

bool snug_parse_stat(const char *line, struct snug_stat *stat);

/* Sets `ran`, `waited` and `turns` from a line of /proc/PID/task/TID/schedstat. */
bool snug_parse_schedstat(const char *line, struct snug_thread_sample *thread);

/* Adds what a process's name and state tell. */
void snug_sample_note_process(struct snug_sample *sample, const struct snug_stat *process);

/* Sorts the threads by id, and drops any that was found twice. */
void snug_sample_finish(struct snug_sample *sample);

/* NULL if the finished sample lacks it. */
const struct snug_thread_sample *snug_sample_find(const struct snug_sample *sample, uint32_t id);

#endif
