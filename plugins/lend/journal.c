/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/lend/journal.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/array.h"

enum { LONGEST_LINE = PATH_MAX + 64 };

struct journal journal;
static const char *journal_path;

static void apply(char *line)
{
    const char *const word = strsep(&line, " ");
    const unsigned long long number = line ? strtoull(line, &line, 10) : 0;

    if (!line)
        return;
    journal.is_open = true;
    if (strcmp(word, "gpu") == 0)
        journal.gpu = (uint32_t)number;
    else if (strcmp(word, "copy") == 0)
        journal.copy = (uint32_t)number;
    else if (strcmp(word, "emptied") == 0)
        journal.emptied_for = (uint32_t)number;
    else if (strcmp(word, "on-gpu") == 0)
        SNUG_APPEND(journal.on_gpu, (struct process){(pid_t)number, strtoull(line, NULL, 10)});
    else if (strcmp(word, "stopped") == 0)
        SNUG_APPEND(journal.stopped, (struct process){(pid_t)number, strtoull(line, NULL, 10)});
    else if (strcmp(word, "limit") == 0 && *line)
        SNUG_APPEND(journal.limits, (struct memory_limit){snug_duplicate(line + 1), number});
}

void journal_read(const char *path)
{
    FILE *const file = fopen(path, "re");
    char line[LONGEST_LINE];

    journal_path = path;
    while (file && fgets(line, sizeof(line), file) && strchr(line, '\n')) {
        line[strcspn(line, "\n")] = '\0';
        apply(line);
    }
    if (file)
        fclose(file);
}

bool journal_add(const char *format, ...)
{
    const int file =
        open(journal_path, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    char line[LONGEST_LINE];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(line, sizeof(line), format, arguments);
    va_end(arguments);

    const bool is_written = file >= 0 && dprintf(file, "%s\n", line) == (int)strlen(line) + 1;

    if (file >= 0)
        close(file);
    if (is_written)
        apply(line);
    return is_written;
}

void journal_remove(void)
{
    for (size_t i = 0; i < journal.limits.count; i++)
        free(journal.limits.items[i].path);
    free(journal.limits.items);
    free(journal.on_gpu.items);
    free(journal.stopped.items);
    journal = (struct journal){0};
    unlink(journal_path);
}
