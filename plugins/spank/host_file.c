/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/spank/host_file.h"

#include <slurm/spank.h>
#include <stdio.h>
#include <string.h>

#include "plugins/compat/job_hosts.h"

/* Seconds. By default a backup controller takes over after 120. */
enum { LONGEST_OUTAGE = 300 };

static bool needs_own_file(const struct snug_env *env, enum snug_step_kind kind,
                           const struct snug_spank_settings *settings, const char *own_path_start)
{
    if (settings->hostfile == SNUG_HOSTFILE_NONE || kind == SNUG_STEP_LAUNCHER)
        return false;
    if (kind == SNUG_STEP_SCRIPT)
        return true;
    /* Steps inherit the script's option, and would each ask the controller from every host. */
    return settings->given_by_user[SNUG_OPTION_HOSTFILE] &&
           strncmp(snug_env_text(env, "SNUG_HOSTFILE"), own_path_start, strlen(own_path_start)) !=
               0;
}

bool host_file_prepare(struct host_file *hosts, const struct snug_env *env, uint32_t job_id,
                       enum snug_step_kind kind, const struct snug_spank_settings *settings,
                       struct snug_error *error)
{
    char start[64];

    /* salloc's file may be on none of the job's hosts, so its steps must not take it for theirs. */
    snprintf(start, sizeof(start), SNUG_HOSTFILE_START "%s%u.%s.",
             spank_context() == S_CTX_ALLOCATOR ? "salloc." : "", job_id,
             snug_hostfile_names[settings->hostfile]);
    if (!needs_own_file(env, kind, settings, start))
        return true;
    if (!step_file_name(&hosts->file, start, error))
        return false;
    hosts->format = settings->hostfile;

    /* Wait for the controller only if the step would fail otherwise. salloc reports at once. */
    const bool would_fail =
        settings->given_by_user[SNUG_OPTION_HOSTFILE] && spank_context() == S_CTX_REMOTE;

    hosts->allocation = load_job_hosts(job_id, would_fail ? LONGEST_OUTAGE : 0, error);
    return hosts->allocation != NULL;
}

struct request {
    const struct host_file *hosts;
    const struct snug_env *env;
    bool only_own_cores;
};

static bool fill(FILE *stream, const void *context, struct snug_error *error)
{
    const struct request *const request = context;
    const struct host_file *const hosts = request->hosts;

    (void)error;
    snug_allocation_count_slots(hosts->allocation, request->env);
    snug_write_hostfile(stream, hosts->allocation, hosts->format, request->only_own_cores);
    return true;
}

bool host_file_write(const struct host_file *hosts, const struct snug_env *env, bool only_own_cores,
                     struct snug_error *error)
{
    if (!hosts->allocation)
        return true;
    if (!step_file_write(&hosts->file, fill, &(struct request){hosts, env, only_own_cores},
                         error)) {
        const struct snug_error cause = *error;

        return snug_fail(error, "cannot write the host file %.700s", cause.text);
    }

    const char *const traditional_name = snug_hostfile_variable(hosts->format);

    env->put(env->context, "SNUG_HOSTFILE", hosts->file.path);
    if (traditional_name)
        env->put(env->context, traditional_name, hosts->file.path);
    return true;
}

void host_file_remove(struct host_file *hosts)
{
    step_file_remove(&hosts->file);
    snug_allocation_destroy(hosts->allocation);
    hosts->allocation = NULL;
}
