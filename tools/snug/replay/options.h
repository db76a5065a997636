/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The command line of `snug replay` and `snug tune`. */
#ifndef SNUG_REPLAY_OPTIONS_H
#define SNUG_REPLAY_OPTIONS_H

#include "tools/snug/replay/figures.h"

struct qos_option {
    const char *name;
    struct qos qos;
};

struct replay_options {
    const char *trace; /* NULL to ask sacct */
    const char *date_format;
    const char *conf;
    const char *slurm_conf;
    const char *qos_file;
    const char *columns;
    const char *html;
    char delimiter;
    uint32_t nodes;
    uint32_t cores_per_node;
    uint32_t sockets_per_node;
    uint32_t gpus_per_node;
    uint64_t memory_per_node;
    uint64_t gpu_memory;
    uint32_t backfill_interval; /* 0 if it is not given */
    uint32_t reservations;      /* 0 unless given */
    uint32_t boot_time;         /* SNUG_UNLIMITED unless given */
    uint32_t runs;
    bool compares[POLICIES];
    struct qos_option qos[SNUG_TRACE_MOST_NAMES];
    size_t qos_count;
    bool assumes_mpi;
    bool wants_json;
    bool wants_events;
    bool is_quiet;
    bool wants_help;
};

/* The parts of --help in which the commands differ. */
struct replay_usage {
    const char *purpose;
    const char *options;
};

void print_replay_help(const struct replay_usage *usage);

/* Edits `argv`, and points into it. */
bool read_replay_options(int argc, char **argv, const struct replay_usage *usage,
                         struct replay_options *options, struct snug_error *error);

#endif
