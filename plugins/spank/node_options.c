/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/spank/node_options.h"

#include <stdio.h>

#include "plugins/spank/job_env.h"

static struct snug_spank_settings settings;
static struct snug_error site_error;
static struct snug_error remote_error;

static int take_value(int option, const char *value, int remote)
{
    struct snug_error error;

    if (!remote && *site_error.text)
        slurm_error("snug: --snug-%s has no effect: %s", snug_node_option_names[option],
                    site_error.text);
    if (snug_apply_node_option((enum snug_node_option)option, value, &settings, &error))
        return 0;
    /* On a node, Slurm would answer a failure by writing the user's raw text into the log. */
    if (remote) {
        remote_error = error;
        return 0;
    }
    slurm_error("snug: %s", error.text);
    return -1;
}

void register_node_options(spank_t spank, int argc, char **argv)
{
    static struct spank_option options[SNUG_NODE_OPTION_COUNT] = {
        {(char *)"snug-bind", (char *)"STRATEGY",
         (char *)"Bind tasks to cores: auto, spread, linear[:N], striding:N:STEP, "
                 "explicit:S,C[:S,C...] or none.",
         1, SNUG_OPTION_BIND, take_value},
        {(char *)"snug-threads", (char *)"auto|per-task|N|off",
         (char *)"Set OMP_NUM_THREADS and its like to one task's cores, or to N. By default none "
                 "is set.",
         1, SNUG_OPTION_THREADS, take_value},
        {(char *)"snug-hostfile", (char *)"FORMAT",
         (char *)"Write the job's hosts to $SNUG_HOSTFILE as pe, pbs, openmpi, mpich or rankfile, "
                 "or none.",
         1, SNUG_OPTION_HOSTFILE, take_value},
        {(char *)"snug-report", NULL,
         (char *)"Print each task's CPUs, memory and threads, and how each step used its cores.", 0,
         SNUG_OPTION_REPORT, take_value},
    };

    site_error.text[0] = '\0';
    if (!snug_read_site_settings(argc, argv, &settings, &site_error) &&
        spank_context() != S_CTX_LOCAL && spank_context() != S_CTX_ALLOCATOR)
        slurm_error("snug: %s; binding, thread counts and host files are off", site_error.text);
    for (size_t i = 0; i < SNUG_NODE_OPTION_COUNT; i++) {
        if (spank_option_register(spank, &options[i]) != ESPANK_SUCCESS)
            slurm_error("snug: cannot register --%s", options[i].name);
    }
}

bool finish_remote_options(spank_t spank, struct snug_error *error)
{
    const struct snug_env env = job_env(spank);

    /* sbatch --export=NONE drops the variables from which Slurm reads options, but not these. */
    for (int option = 0; option < SNUG_NODE_OPTION_COUNT; option++) {
        char name[64];

        snprintf(name, sizeof(name), "SLURM_SPANK__SLURM_SPANK_OPTION_snug_snug_%s",
                 snug_node_option_names[option]);

        const char *const value = env.get(env.context, name);

        if (value && !settings.given_by_user[option])
            take_value(option, value, 1);
    }
    *error = remote_error;
    return !*remote_error.text;
}

const struct snug_spank_settings *spank_settings(void)
{
    return &settings;
}
