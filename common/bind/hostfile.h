/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A job's hosts in the formats of other schedulers and of MPI launchers. */
#ifndef SNUG_BIND_HOSTFILE_H
#define SNUG_BIND_HOSTFILE_H

#include <hwloc.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "common/bind/env.h"
#include "common/error.h"

/* Open MPI 5.0 rejects a rankfile whose path has a hyphen. */
#define SNUG_HOSTFILE_START "/tmp/snug_hosts."

enum snug_hostfile_format {
    SNUG_HOSTFILE_PE,
    SNUG_HOSTFILE_PBS,
    SNUG_HOSTFILE_OPENMPI,
    SNUG_HOSTFILE_MPICH,
    SNUG_HOSTFILE_RANKFILE,
    SNUG_HOSTFILE_NONE,
};

/* In the order of the enum, and NULL-terminated. */
extern const char *const snug_hostfile_names[];

struct snug_host {
    char *name;
    uint32_t cpus;
    uint32_t slots;
    uint32_t cores_per_socket;
    hwloc_bitmap_t cores; /* the job's, as Slurm numbers them; never empty */
};

struct snug_allocation {
    char *partition;
    uint32_t tasks; /* 0 if unknown */
    uint32_t cpus_per_task;
    uint32_t host_count;
    struct snug_host hosts[];
};

/* All zero but for `host_count`. Destroying it frees the names and sets too. */
struct snug_allocation *snug_allocation_create(uint32_t host_count);
void snug_allocation_destroy(struct snug_allocation *allocation);

/* Sets each host's slots: Slurm's own figures if `env` has them, or else by the CPUs. */
void snug_allocation_count_slots(struct snug_allocation *allocation, const struct snug_env *env);

/*
 * A rankfile numbers the cores that Open MPI can see: all of a host's, or with `only_own_cores`
 * just the job's. The caller checks `stream` for errors.
 */
void snug_write_hostfile(FILE *stream, const struct snug_allocation *allocation,
                         enum snug_hostfile_format format, bool only_own_cores);

/*
 * Whether two hosts hold equally many cores but not the same ones. Seeing only those, Open MPI
 * may take the hosts for alike, and apply the CPU numbers of one to the other.
 */
bool snug_has_confusable_hosts(const struct snug_allocation *allocation);

/* The variable in which that format's own scheduler names the file, or NULL. */
const char *snug_hostfile_variable(enum snug_hostfile_format format);

#endif
