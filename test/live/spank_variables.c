/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A user's own plugin for sbatch. Each NAME=VALUE of $VARIABLES goes into the SPANK environment. */
#include <slurm/slurm.h>
#include <slurm/spank.h>
#include <stdlib.h>
#include <string.h>

SPANK_PLUGIN(variables, 1)

int slurm_spank_init_post_opt(spank_t spank, int argc, char **argv)
{
    const char *const given = getenv("VARIABLES");
    char *const copy = given ? strdup(given) : NULL;
    int result = copy ? 0 : -1;

    (void)argc;
    (void)argv;
    for (char *rest = copy; rest && result == 0;) {
        char *value = strsep(&rest, " ");
        const char *const name = strsep(&value, "=");

        result = spank_job_control_setenv(spank, name, value, 1) == ESPANK_SUCCESS ? 0 : -1;
    }
    free(copy);
    return result;
}
