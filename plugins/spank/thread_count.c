/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/spank/thread_count.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/bind/openmpi.h"
#include "common/bind/slots.h"
#include "common/text.h"
#include "plugins/compat/job_hosts.h"
#include "plugins/spank/job_env.h"
#include "plugins/spank/kernel.h"
#include "plugins/spank/node_options.h"

static uint32_t count_tasks_on_host(const struct snug_step *info, const struct snug_env *env)
{
    uint32_t host;
    uint32_t hosts;

    if (info->kind == SNUG_STEP_TASKS)
        return info->tasks;
    if (!find_host(snug_env_text(env, "SLURM_JOB_NODELIST"), snug_env_text(env, "SLURMD_NODENAME"),
                   &host, &hosts))
        return UINT32_MAX;
    return snug_tasks_on_host(env, hosts, host);
}

/* The start of a batch script, or NULL. */
static const char *read_script(spank_t spank, const struct step *step)
{
    static char text[65536];
    char **argv = NULL;
    int argc = 0;

    spank_get_item(spank, S_JOB_ARGV, &argc, &argv);
    if (!step->is_batch || argc < 1 || !argv || !argv[0])
        return NULL;

    const int descriptor = open(argv[0], O_RDONLY | O_CLOEXEC | O_NONBLOCK);

    if (descriptor < 0)
        return NULL;

    const ssize_t length = read(descriptor, text, sizeof(text) - 1);

    close(descriptor);
    return length > 0 ? text : NULL;
}

static void prepare_ranks(const struct snug_env *env, const struct snug_thread_variables *variables)
{
    char program[PATH_MAX];
    char buffer[sizeof(variables->names)];
    struct snug_text names = snug_text_over(buffer, sizeof(buffer));
    Dl_info plugin;

    if (!dladdr(&snug_usual_thread_variables, &plugin) || !strchr(plugin.dli_fname, '/') ||
        access("/bin/bash", X_OK) != 0)
        return;
    snprintf(program, sizeof(program), "%.*s/rank_threads",
             (int)(strrchr(plugin.dli_fname, '/') - plugin.dli_fname), plugin.dli_fname);
    for (uint32_t i = 0; variables->is_from_site && i < variables->count; i++)
        snug_text_add(&names, "%s%s", i ? "," : "", variables->names[i]);
    snug_openmpi_prepare_ranks(env, program, buffer);
}

void set_thread_count(spank_t spank, const struct step *step, const struct snug_task_share *share)
{
    const struct snug_spank_settings *const settings = spank_settings();
    const struct snug_env env = job_env(spank);
    hwloc_cpuset_t kernel_mask = hwloc_bitmap_alloc();

    snug_withdraw_threads(&env, &settings->thread_variables);
    snug_note_host_cores(&env, 0, 0);
    if (kernel_mask && (share || kernel_get_cpus(kernel_mask))) {
        hwloc_const_cpuset_t mask = share ? share->cpus : kernel_mask;
        const struct snug_thread_count count = snug_decide_threads(
            &step->info, settings->threads, share, mask, count_tasks_on_host(&step->info, &env));

        if (count.threads)
            snug_offer_threads(&env, &settings->thread_variables, count.scope, count.threads,
                               read_script(spank, step));
        if (count.cores_for_ranks) {
            snug_note_host_cores(&env, count.cores_for_ranks, count.cpus_for_ranks);
            prepare_ranks(&env, &settings->thread_variables);
        }
    }
    hwloc_bitmap_free(kernel_mask);
}
