/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A job's --snug-* options, which Slurm carries in its SPANK environment. They are user input. */
#ifndef SNUG_CONTROLLER_USER_OPTIONS_H
#define SNUG_CONTROLLER_USER_OPTIONS_H

#include "common/conf/settings.h"
#include "plugins/compat/controller.h"

enum { MOST_SPANK_VARIABLES = 1024 };

struct user_options {
    bool has_layout;
    enum snug_style layout;
    bool has_patience;
    struct snug_patience patience;
    uint32_t jobs_per_node;     /* or SNUG_UNLIMITED */
    uint32_t own_jobs_per_node; /* 0 if it is not given */
};

/* The value of a variable in a SPANK environment, or NULL. Those past the limit are not read. */
const char *spank_env_value(char *const *env, uint32_t size, const char *name);

/* Fails on a malformed option, which then counts as not given. */
bool read_user_options(char *const *env, uint32_t size, struct user_options *options,
                       struct snug_error *fault);

/* The settings of a job in a partition, with its own layout and patience applied. */
struct snug_settings settings_for(const struct user_options *options,
                                  const part_record_t *partition, const char *qos);

/* Whether the user has chosen a layout, which then takes the fewest nodes of a range. */
bool asks_for_layout(const struct user_options *options);

/* read_user_options() and settings_for(), for a job record. */
struct snug_settings settings_of_job(const job_record_t *job, struct user_options *options);

#endif
