/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * slurm.conf as the next start of the controller would read it. libslurm cannot do this for us: it
 * tells only what a running controller has, and it exits on a file that it dislikes.
 */
#ifndef SNUG_SLURM_CONF_H
#define SNUG_SLURM_CONF_H

#include "common/error.h"
#include "tools/snug/site/conf_records.h"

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

/* The CPUs that Slurm counts for a core. */
static inline uint32_t threads_of_core(const struct site_node *node)
{
    return node->cores && node->cpus > node->cores ? node->cpus / node->cores : 1;
}

static inline uint64_t memory_for_jobs(const struct site_node *node)
{
    return node->memory - node->special_memory;
}

/* Writes the path of `name`, which is taken from the folder of `file` unless it is absolute. */
void path_beside(const char *file, const char *name, char *path, size_t size);

#endif
