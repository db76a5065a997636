/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The hooks that Slurm looks up in spank_snug.so. */
#include <slurm/slurm.h>
#include <slurm/spank.h>

#include "plugins/spank/placement_options.h"

SPANK_PLUGIN(snug, 1)

int slurm_spank_init(spank_t spank, int argc, char **argv)
{
    (void)argc;
    (void)argv;
    register_placement_options(spank);
    return 0;
}
