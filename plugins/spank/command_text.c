/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/spank/command_text.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "common/text.h"

static char buffer[65536];

static const char *read_start(const char *path)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

    if (descriptor < 0)
        return "";

    const ssize_t length = read(descriptor, buffer, sizeof(buffer) - 1);

    close(descriptor);
    for (ssize_t i = 0; i < length; i++) {
        if (buffer[i] == '\0')
            buffer[i] = ' ';
    }
    buffer[length > 0 ? length : 0] = '\0';
    return buffer;
}

const char *command_text_of_step(spank_t spank, bool is_batch)
{
    struct snug_text text = snug_text_over(buffer, sizeof(buffer));
    char **argv = NULL;
    int argc = 0;

    spank_get_item(spank, S_JOB_ARGV, &argc, &argv);
    for (int i = 0; argv && i < argc && argv[i] && !text.truncated; i++) {
        if (is_batch)
            return read_start(argv[i]);
        snug_text_add(&text, "%s ", argv[i]);
    }
    return buffer;
}

const char *command_text_of_process(pid_t pid)
{
    char path[32];

    snprintf(path, sizeof(path), "/proc/%d/cmdline", (int)pid);
    return read_start(path);
}
