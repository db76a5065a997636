/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The settings, nodes and partitions of a slurm.conf that has been read. */
#ifndef SNUG_CONF_RECORDS_H
#define SNUG_CONF_RECORDS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SITE_MOST_NODES = 1000000, SITE_MOST_PARTITIONS = 1024 };

/* Where something stands, for a message that reads "FILE:LINE: ...". */
struct place {
    const char *file;
    size_t line;
};

struct site_setting {
    const char *key;
    const char *value;
    struct place place;
};

struct site_node {
    char *name;
    uint32_t cpus;
    uint32_t special_cpus; /* those of them that are kept for the system, like special_memory */
    uint32_t sockets;
    uint32_t cores;
    uint32_t weight;
    uint32_t line_id; /* of its NodeName= line; below the count of nodes */
    bool is_out_of_service;
    bool is_cloud;
    uint64_t memory;
    uint64_t special_memory;
    const char *features; /* never NULL, like the other texts here */
    const char *gres;
    char *host; /* without its domain */
};

struct node_set {
    const char *name;
    const char *nodes;
    const char *feature;
    bool is_down; /* it is a DownNodes= line, and has no name */
};

enum power_time { SUSPEND_TIME, SUSPEND_TIMEOUT, RESUME_TIMEOUT, POWER_TIMES };

struct site_partition {
    const char *name;
    const char *nodes;
    const char *oversubscribe;
    const char *preempt_mode;
    struct site_setting power_times[POWER_TIMES]; /* all NULL for one that it does not set */
    bool is_default;
    bool *has_node; /* by the node's index */
    struct place place;
};

struct slurm_conf {
    const char *path;
    struct site_setting *settings;
    size_t setting_count;
    struct site_node *nodes;
    size_t node_count;
    struct site_partition *partitions;
    size_t partition_count;
    struct node_set *sets;
    size_t set_count;
    char **texts; /* that the others point into */
    size_t text_count;
};

#endif
