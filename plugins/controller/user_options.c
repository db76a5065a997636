/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/controller/user_options.h"

#include <string.h>

#include "plugins/controller/policy.h"

/* Slurm's own prefix, the plugin's name, then the option's. */
#define OPTION_VARIABLE(name) "_SLURM_SPANK_OPTION_snug_snug_" name

const char *spank_env_value(char *const *env, uint32_t size, const char *name)
{
    const size_t length = strlen(name);

    /* Bounded, since every job test runs this. job_submit may add one variable past the limit. */
    for (uint32_t i = 0; env && i < size && i <= MOST_SPANK_VARIABLES; i++) {
        if (env[i] && strncmp(env[i], name, length) == 0 && env[i][length] == '=')
            return env[i] + length + 1;
    }
    return NULL;
}

bool read_user_options(char *const *env, uint32_t size, struct user_options *options,
                       struct snug_error *fault)
{
    const char *const layout = spank_env_value(env, size, OPTION_VARIABLE("layout"));
    const char *const patience = spank_env_value(env, size, OPTION_VARIABLE("patience"));
    const char *const cap = spank_env_value(env, size, OPTION_VARIABLE("jobs_per_node"));
    const char *const own = spank_env_value(env, size, OPTION_VARIABLE("own_jobs_per_node"));

    *options = (struct user_options){.jobs_per_node = SNUG_UNLIMITED};
    options->has_layout = layout && snug_parse_layout_option(layout, &options->layout, fault);
    options->has_patience =
        patience && snug_parse_patience_option(patience, &options->patience, fault);

    const bool has_good_own =
        !own || snug_parse_own_jobs_option(own, &options->own_jobs_per_node, fault);

    return (!cap || snug_parse_jobs_per_node_option(cap, &options->jobs_per_node, fault)) &&
           (!layout || options->has_layout) && (!patience || options->has_patience) && has_good_own;
}

bool asks_for_layout(const struct user_options *options)
{
    return options->has_layout && options->layout != SNUG_STYLE_OFF;
}

struct snug_settings settings_for(const struct user_options *options,
                                  const part_record_t *partition, const char *qos)
{
    struct snug_settings settings =
        snug_conf_for_job(policy_in_force(), partition ? partition->name : NULL, qos);

    if (options->has_layout)
        settings.layout = options->layout;
    if (options->has_patience)
        settings.patience = options->patience;
    return settings;
}

struct snug_settings settings_of_job(const job_record_t *job, struct user_options *options)
{
    struct snug_error ignored;

    read_user_options(job->spank_job_env, job->spank_job_env_size, options, &ignored);
    return settings_for(options, job->part_ptr, job->qos_ptr ? job->qos_ptr->name : NULL);
}
