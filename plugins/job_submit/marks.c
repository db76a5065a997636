/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/job_submit/marks.h"

#include <stdlib.h>
#include <string.h>

#include "plugins/controller/user_options.h"

void set_mark(char ***env, uint32_t *size, const char *name, uint32_t value)
{
    char *const entry = xstrdup_printf("%s=%u", name, value);
    uint32_t place = 0;

    while (place < *size && xstrncmp((*env)[place], entry, strlen(name) + 1) != 0)
        place++;
    if (place == *size) {
        *size += 1;
        /* Slurm expects a NULL after the last. */
        *env = xrecalloc(*env, (size_t)*size + 1, sizeof(char *));
    }
    xfree((*env)[place]);
    (*env)[place] = entry;
}

unsigned long read_mark(char **env, uint32_t size, const char *name)
{
    const char *const mark = spank_env_value(env, size, name);

    return mark ? strtoul(mark, NULL, 10) : 0;
}
