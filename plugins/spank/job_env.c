/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/spank/job_env.h"

#include <string.h>

/* spank_getenv() would need a buffer for the longest value that a user may send. */
static const char *get(void *spank, const char *name)
{
    const size_t length = strlen(name);
    char **entry = NULL;

    spank_get_item(spank, S_JOB_ENV, &entry);
    for (; entry && *entry; entry++) {
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            return *entry + length + 1;
    }
    return NULL;
}

static void put(void *spank, const char *name, const char *value)
{
    if (value)
        spank_setenv(spank, name, value, 1);
    else
        spank_unsetenv(spank, name);
}

struct snug_env job_env(spank_t spank)
{
    return (struct snug_env){spank, get, put};
}
