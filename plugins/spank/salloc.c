/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/spank/salloc.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/bind/openmpi.h"
#include "common/bind/slots.h"
#include "plugins/compat/job_hosts.h"
#include "plugins/spank/command_text.h"
#include "plugins/spank/mpirun.h"
#include "plugins/spank/node_options.h"

static struct step command = {.info.kind = SNUG_STEP_SCRIPT};
static bool is_registered;
static uint32_t outer_job_id; /* or 0 */

/* Only a rankfile's numbers are worth a further request to the controller. */
static bool prepare_command(uint32_t job_id, struct snug_error *error)
{
    const struct snug_env *const env = &snug_process_env;
    const struct snug_spank_settings *const settings = spank_settings();
    const bool has_hosts =
        host_file_prepare(&command.host_file, env, job_id, SNUG_STEP_SCRIPT, settings, error) &&
        (settings->hostfile != SNUG_HOSTFILE_RANKFILE ||
         ask_if_cores_are_confined(&command.is_confined, error));

    if (!has_hosts)
        host_file_remove(&command.host_file);
    snug_offer_tasks_per_node(env);
    prepare_for_mpirun(&command, env, command_text_of_process(getpid()), error);
    return host_file_write(&command.host_file, env,
                           snug_openmpi_sees_only_own_cores(env, command.is_confined), error) &&
           has_hosts;
}

/*
 * SPANK has no hook between the allocation and the command. salloc's first fork after it has put
 * the job into its own environment is the one for the command.
 */
static void before_fork(void)
{
    const uint32_t job_id = snug_env_number(&snug_process_env, "SLURM_JOB_ID");
    struct snug_error error;

    if (command.is_prepared || job_id == outer_job_id)
        return;
    command.is_prepared = true;
    if (prepare_command(job_id, &error))
        return;
    dprintf(STDERR_FILENO, "snug: error: %s\n", error.text);
    if (spank_settings()->given_by_user[SNUG_OPTION_HOSTFILE])
        command.refusal = error;
}

static void in_child(void)
{
    if (*command.refusal.text)
        _exit(EXIT_FAILURE);
}

void prepare_salloc(void)
{
    /* Slurm calls this for each component of a heterogeneous job. */
    if (is_registered)
        return;
    outer_job_id = snug_env_number(&snug_process_env, "SLURM_JOB_ID");
    is_registered = pthread_atfork(before_fork, NULL, in_child) == 0;
}

void finish_salloc(void)
{
    host_file_remove(&command.host_file);
}
