/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A SPANK plugin. Each step makes the file that its first argument names, and waits for the second.
 */
#include <fcntl.h>
#include <slurm/spank.h>
#include <unistd.h>

SPANK_PLUGIN(gate, 1)

int slurm_spank_init_post_opt(spank_t spank, int argc, char **argv)
{
    if (!spank_remote(spank) || argc != 2)
        return 0;
    close(creat(argv[0], 0600));
    while (access(argv[1], F_OK) != 0)
        usleep(100000);
    return 0;
}
