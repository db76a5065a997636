/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/spank/report.h"

#include <stdio.h>
#include <unistd.h>

#include "common/bind/sets.h"
#include "common/text.h"
#include "plugins/spank/job_env.h"
#include "plugins/spank/kernel.h"
#include "plugins/spank/node_options.h"

static void add_kernel_state(struct snug_text *line, const struct snug_env *env)
{
    const uint32_t threads = snug_env_number(env, spank_settings()->thread_variables.names[0]);
    hwloc_cpuset_t cpus = hwloc_bitmap_alloc();
    hwloc_nodeset_t mems = hwloc_bitmap_alloc();

    if (cpus && mems && kernel_get_cpus(cpus)) {
        const char *const policy = kernel_get_memory(mems);

        snug_text_add(line, " cpus=%s", snug_format_set(cpus).text);
        snug_text_add(line, " mems=%s", snug_format_set(mems).text);
        if (threads)
            snug_text_add(line, " threads=%u", threads);
        else
            snug_text_add(line, " threads=unset");
        snug_text_add(line, " membind=%s", policy);
    }
    hwloc_bitmap_free(cpus);
    hwloc_bitmap_free(mems);
}

void report_task(spank_t spank, const struct step *step, const struct snug_task_share *planned,
                 snug_gpu_set gpus)
{
    const struct snug_env env = job_env(spank);
    char buffer[2 * sizeof(struct snug_set_text)];
    struct snug_text line = snug_text_over(buffer, sizeof(buffer));

    snug_text_add(&line, "snug: host=%s task=", snug_env_text(&env, "SLURMD_NODENAME"));
    if (step->info.kind == SNUG_STEP_SCRIPT)
        snug_text_add(&line, "script");
    else
        snug_text_add(&line, "%u", snug_env_number(&env, "SLURM_PROCID"));
    add_kernel_state(&line, &env);
    if (gpus)
        snug_text_add(&line, " gpus=%s", snug_format_gpus(gpus).text);
    if (planned)
        snug_text_add(&line, " planned=%s", snug_format_set(planned->cpus).text);
    if (!step->binding.plan && *step->binding.reason.text)
        snug_text_add(&line, " unbound=%s", snug_quote(step->binding.reason.text).text);
    dprintf(STDERR_FILENO, "%s\n", buffer);
}
