/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/lend/process.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "plugins/lend/program.h"

struct status {
    char state; /* 0 if the process has ended */
    unsigned long long started;
    bool is_slurms_or_snugs;
};

static FILE *open_file(pid_t pid, const char *name)
{
    char path[48];

    snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
    return fopen(path, "re");
}

static struct status status_of(pid_t pid)
{
    enum { FIELDS_BEFORE_START = 19 };
    FILE *const file = open_file(pid, "stat");
    char text[1024];
    const size_t length = file ? fread(text, 1, sizeof(text) - 1, file) : 0;

    if (file)
        fclose(file);
    text[length] = '\0';

    /* The name may hold anything, so it ends at the last bracket. */
    const char *const name = strchr(text, '(');
    const char *const end = strrchr(text, ')');
    const char *field = name && end && end[1] ? end + 2 : NULL;

    for (int i = 0; field && i < FIELDS_BEFORE_START; i++)
        field = strchr(field + 1, ' ');
    if (!field || end[2] == 'Z' || end[2] == 'X')
        return (struct status){0};
    return (struct status){end[2], strtoull(field, NULL, 10),
                           strstr(name, "(slurmstepd) ") == name ||
                               strstr(name, "(" LEND_PROGRAM ") ") == name};
}

static bool belongs_to(pid_t pid, uid_t user)
{
    FILE *const file = open_file(pid, "status");
    char line[256];
    bool belongs = false;

    while (file && !belongs && fgets(line, sizeof(line), file))
        belongs = strncmp(line, "Uid:", 4) == 0 && strtoul(line + 4, NULL, 10) == user;
    if (file)
        fclose(file);
    return belongs;
}

bool process_find(pid_t pid, uid_t user, struct process *process)
{
    const struct status status = status_of(pid);

    *process = (struct process){pid, status.started};
    return status.state && !status.is_slurms_or_snugs && belongs_to(pid, user) &&
           process_exists(*process);
}

bool process_exists(struct process process)
{
    const struct status status = status_of(process.pid);

    return status.state && status.started == process.started;
}

bool process_is_stopped(struct process process)
{
    const struct status status = status_of(process.pid);

    return status.started == process.started && (status.state == 'T' || status.state == 't');
}

void process_signal(struct process process, int signal)
{
    if (process_exists(process))
        kill(process.pid, signal);
}

const struct process *process_among(struct processes processes, pid_t pid)
{
    for (size_t i = 0; i < processes.count; i++) {
        if (processes.items[i].pid == pid)
            return &processes.items[i];
    }
    return NULL;
}
