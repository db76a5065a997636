/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The hardware on a NodeName= line, as slurmctld completes and corrects it. */
#ifndef SNUG_NODE_LINE_H
#define SNUG_NODE_LINE_H

#include "common/error.h"
#include "tools/snug/site/conf_records.h"

enum node_number {
    CPUS,
    PROCS,
    BOARDS,
    SOCKETS,
    SOCKETS_PER_BOARD,
    CORES,
    THREADS,
    SPECIAL_CORES,
    WEIGHT,
    TEMPORARY_DISK,
    MEMORY,
    SPECIAL_MEMORY,
    NUMBERS
};

/* Starts as zero. A DEFAULT line is the start of those that follow it. */
struct node_line {
    uint64_t numbers[NUMBERS];
    bool is_given[NUMBERS];
    const char *features; /* NULL unless given, like the next */
    const char *gres;
    const char *hosts;
    const char *special_cpus;
    const char *state;
};

bool node_line_read(struct node_line *line, const struct site_setting *pair,
                    struct snug_error *error);

/* All but the name and the host. */
bool node_line_describe(const struct node_line *line, struct site_node *node,
                        struct snug_error *error);

/* Whether a node in this State= takes jobs, or will as soon as it is needed. */
bool state_takes_jobs(const char *state);

#endif
