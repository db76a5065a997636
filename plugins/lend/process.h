/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A process, told from any later one that gets its id. */
#ifndef SNUG_LEND_PROCESS_H
#define SNUG_LEND_PROCESS_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

struct process {
    pid_t pid;
    unsigned long long started; /* in ticks since the node's boot */
};

struct processes {
    struct process *items;
    size_t count;
};

/* False if there is none, or if it is another user's or one of Slurm's or snug's own. */
bool process_find(pid_t pid, uid_t user, struct process *process);

bool process_exists(struct process process);
bool process_is_stopped(struct process process);
void process_signal(struct process process, int signal);

/* NULL if it is not among them. */
const struct process *process_among(struct processes processes, pid_t pid);

#endif
