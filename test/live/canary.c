/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A job_submit and SPANK plugin that commits the fault named in its daemon's $CANARY. */
#include <limits.h>
#include <slurm/slurm.h>
#include <slurm/spank.h>
#include <stdlib.h>
#include <string.h>

#ifndef CANARY_TYPE
#define CANARY_TYPE "spank"
#endif

const char plugin_name[] = "canary";
const char plugin_type[] = CANARY_TYPE;
const uint32_t plugin_version = SLURM_VERSION_NUMBER;

/* Slurm's allocator, so that a report has to find the plugin behind Slurm's own frames. */
char *slurm_xstrdup(const char *text);

int job_submit(void *job, uint32_t user, char **message);
int job_modify(void);

static int misbehave(void)
{
    static volatile int number = INT_MAX;
    const char *const fault = getenv("CANARY");

    if (!fault)
        return 0;
    for (int i = 0; strcmp(fault, "leak") == 0 && i < 10; i++)
        slurm_xstrdup(fault);
    if (strcmp(fault, "overrun") == 0)
        slurm_xstrdup(fault)[strlen(fault) + 1] = 1;
    if (strcmp(fault, "undefined") == 0)
        number = number + 1;
    return 0;
}

int job_submit(void *job, uint32_t user, char **message)
{
    (void)job, (void)user, (void)message;
    return misbehave();
}

int job_modify(void)
{
    return 0;
}

int slurm_spank_user_init(spank_t spank, int count, char **arguments)
{
    (void)spank, (void)count, (void)arguments;
    return misbehave();
}
