/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the site says in plugstack.conf, and what a user's options make of it. */
#ifndef SNUG_BIND_SETTINGS_H
#define SNUG_BIND_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>

#include "common/bind/hostfile.h"
#include "common/bind/strategy.h"
#include "common/bind/threads.h"
#include "common/error.h"
#include "common/options.h"

enum snug_membind { SNUG_MEMBIND_PREFER, SNUG_MEMBIND_STRICT, SNUG_MEMBIND_OFF };

enum snug_usage_mode { SNUG_USAGE_LOG, SNUG_USAGE_SHOW, SNUG_USAGE_OFF };

enum snug_node_option {
    SNUG_OPTION_BIND,
    SNUG_OPTION_THREADS,
    SNUG_OPTION_HOSTFILE,
    SNUG_OPTION_REPORT,
    SNUG_NODE_OPTION_COUNT,
};

/* Without the leading "snug-", in the order of the enum. */
extern const char *const snug_node_option_names[];

struct snug_spank_settings {
    enum snug_mode mode;
    struct snug_strategy strategy;
    uint32_t threads;
    struct snug_thread_variables thread_variables;
    enum snug_membind membind;
    enum snug_hostfile_format hostfile;
    bool contain_mpirun;
    enum snug_usage_mode usage;
    uint32_t usage_seconds; /* a shorter step gets no finding */
    bool given_by_user[SNUG_NODE_OPTION_COUNT];
};

/* Reads the plugin's KEY=VALUE arguments. If one is wrong, the result has mode=off. */
bool snug_read_site_settings(int count, char *const *arguments,
                             struct snug_spank_settings *settings, struct snug_error *error);

bool snug_apply_node_option(enum snug_node_option option, const char *value,
                            struct snug_spank_settings *settings, struct snug_error *error);

#endif
