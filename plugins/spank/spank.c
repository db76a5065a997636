/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The hooks that Slurm looks up in spank_snug.so. Without memory a step runs unbound, so neither
 * this plugin nor common/bind may use the allocators of common/array.h, which end the process.
 */
#include <errno.h>
#include <slurm/slurm.h>
#include <slurm/spank.h>
#include <string.h>

#include "plugins/spank/client.h"
#include "plugins/spank/lender.h"
#include "plugins/spank/node_options.h"
#include "plugins/spank/placement_options.h"
#include "plugins/spank/salloc.h"
#include "plugins/spank/step.h"
#include "plugins/spank/task.h"
#include "plugins/spank/usage.h"

SPANK_PLUGIN(snug, 1)

/* Each slurmstepd serves one step. */
static struct step step;

int slurm_spank_init(spank_t spank, int argc, char **argv)
{
    register_placement_options(spank);
    register_node_options(spank, argc, argv);
    if (spank_context() == S_CTX_LOCAL || spank_context() == S_CTX_ALLOCATOR)
        clean_environment();
    return 0;
}

int slurm_spank_init_post_opt(spank_t spank, int argc, char **argv)
{
    const enum snug_mode mode = spank_settings()->mode;

    (void)argc;
    (void)argv;
    if (spank_context() == S_CTX_REMOTE && mode != SNUG_MODE_OFF)
        prepare_step(spank, &step);
    else if (spank_context() == S_CTX_LOCAL && mode == SNUG_MODE_ENFORCE)
        prepare_srun();
    else if (spank_context() == S_CTX_ALLOCATOR && mode == SNUG_MODE_ENFORCE &&
             strcmp(program_invocation_short_name, "salloc") == 0)
        prepare_salloc();
    if (spank_context() == S_CTX_LOCAL && mode != SNUG_MODE_OFF)
        note_options_for_usage();
    if (step.is_prepared)
        start_measuring(spank, &step);
    return 0;
}

/* The one hook that comes after all of Slurm's own binding and before the exec. */
int slurm_spank_task_init(spank_t spank, int argc, char **argv)
{
    (void)argc;
    (void)argv;
    if (step.is_prepared)
        start_task(spank, &step);
    return 0;
}

int slurm_spank_task_post_fork(spank_t spank, int argc, char **argv)
{
    (void)argc;
    (void)argv;
    if (spank_settings()->mode == SNUG_MODE_ENFORCE)
        lender_start(spank);
    return 0;
}

int slurm_spank_task_exit(spank_t spank, int argc, char **argv)
{
    (void)argc;
    (void)argv;
    count_ended_task(spank, &step);
    return 0;
}

int slurm_spank_exit(spank_t spank, int argc, char **argv)
{
    (void)spank;
    (void)argc;
    (void)argv;
    lender_stop();
    finish_step(&step);
    finish_salloc();
    return 0;
}
