/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/spank/client.h"

#include <stdio.h>

#include "common/bind/outer_job.h"
#include "common/bind/slots.h"
#include "common/bind/user_bind_options.h"
#include "plugins/spank/mpirun.h"
#include "plugins/spank/node_options.h"

void clean_environment(void)
{
    const struct snug_env *const env = &snug_process_env;

    snug_withdraw_tasks_per_node(env);
    if (spank_context() == S_CTX_LOCAL && *snug_env_text(env, "SLURM_JOB_ID"))
        return;
    snug_forget_outer_options(env);
    if (spank_settings()->mode == SNUG_MODE_ENFORCE)
        snug_forget_outer_placement(env);
}

void prepare_srun(void)
{
    /* SPANK shows a plugin only its own options. */
    FILE *const arguments = fopen("/proc/self/cmdline", "re");

    snug_note_srun_options(&snug_process_env, arguments);
    if (arguments)
        fclose(arguments);
    pass_on_mpirun_options();
    snug_remember_job_slots(&snug_process_env);
}
