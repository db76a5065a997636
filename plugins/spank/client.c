/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/spank/client.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "common/bind/binding.h"
#include "common/bind/openmpi.h"
#include "common/bind/slots.h"
#include "common/bind/user_bind_options.h"
#include "plugins/spank/node_options.h"

void prepare_srun(void)
{
    /* SPANK shows a plugin only its own options. */
    FILE *const arguments = fopen("/proc/self/cmdline", "re");

    snug_note_cpu_bind(&snug_process_env, arguments);
    if (arguments)
        fclose(arguments);
    snug_remember_job_slots(&snug_process_env);
}

/* salloc's command runs where no hook of slurmstepd can reach it, and may be mpirun. */
void prepare_allocator(void)
{
    if (strcmp(program_invocation_short_name, "salloc") == 0 &&
        snug_must_contain_mpirun(spank_settings(), NULL, &snug_process_env))
        snug_openmpi_keep_masks(&snug_process_env, false);
}
