/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads all that the options of `snug replay` and `snug tune` name, and makes a scenario of it. */
#ifndef SNUG_REPLAY_HISTORY_H
#define SNUG_REPLAY_HISTORY_H

#include <limits.h>
#include <stdio.h>

#include "tools/snug/command.h"
#include "tools/snug/replay/options.h"

struct history {
    struct replay_options options;
    struct slurm_conf cluster;
    struct snug_conf *conf;
    char conf_beside[PATH_MAX];
    char gres[16]; /* of the nodes that options describe */
    struct scenario scenario;
};

/* Runs a command that takes those options. `use` gets a history that has jobs. */
enum exit_code with_history(int argc, char **argv, const struct replay_usage *usage,
                            enum exit_code (*use)(struct history *history));

/* The trace's path, or what stands for it. */
const char *history_name(const struct history *history);

/* Opens the file of --html, if there is one. This comes first, so that a bad path costs no run. */
enum exit_code open_page(const struct history *history, FILE **page);
enum exit_code close_page(const struct history *history, FILE *page, enum exit_code code);

#endif
