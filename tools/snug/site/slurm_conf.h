/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * slurm.conf as the next start of the controller would read it. libslurm cannot do this for us: it
 * tells only what a running controller has, and it exits on a file that it dislikes.
 */
#ifndef SNUG_SLURM_CONF_H
#define SNUG_SLURM_CONF_H

#include <stddef.h>
#include <stdint.h>

#include "common/error.h"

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
    bool is_out_of_service;
    uint64_t memory;
    uint64_t special_memory;
    const char *features; /* never NULL, like the other texts here */
    const char *gres;
    char *host; /* without its domain */
};

struct site_partition {
    const char *name;
    const char *nodes;
    const char *oversubscribe;
    const char *preempt_mode;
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
    char **texts; /* that the others point into */
    size_t text_count;
};

/* $SLURM_CONF, or else the first of Slurm's usual places that has the file. NULL if none has. */
const char *slurm_conf_find(void);

/* Release `*conf` whether or not this fails. */
bool slurm_conf_read(const char *path, struct slurm_conf *conf, struct snug_error *error);
void slurm_conf_release(struct slurm_conf *conf);

/* The last setting of `key`. One that is absent has the value "" and stands on line 0. */
struct site_setting slurm_conf_get(const struct slurm_conf *conf, const char *key);

/* Both ignore letter case, and give NULL for a name that is not there. */
const struct site_node *slurm_conf_node(const struct slurm_conf *conf, const char *name);
const struct site_partition *slurm_conf_partition(const struct slurm_conf *conf, const char *name);

static inline uint32_t cpus_for_jobs(const struct site_node *node)
{
    return node->cpus - node->special_cpus;
}

static inline uint64_t memory_for_jobs(const struct site_node *node)
{
    return node->memory - node->special_memory;
}

/* Writes the path of `name`, which is taken from the folder of `file` unless it is absolute. */
void path_beside(const char *file, const char *name, char *path, size_t size);

#endif
