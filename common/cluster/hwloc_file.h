/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a node's HwlocFile adds to the sockets that Slurm knows. */
#ifndef SNUG_CLUSTER_HWLOC_FILE_H
#define SNUG_CLUSTER_HWLOC_FILE_H

#include "common/cluster/cluster.h"

struct snug_hwloc_file {
    const char *path;
    uint32_t cores; /* 0 if it cannot be read, and `fault` then says why */
    uint32_t domain_cores[SNUG_SOCKET_LEVEL]; /* ascending; 0 where the domains differ in size */
    bool has_failed;                          /* for some node */
    struct snug_error fault;
};

/* It forks, and takes as long as the file system does. */
struct snug_hwloc_file snug_read_hwloc_file(const char *path);

/* Many nodes name one file, so each is read once. Start with zeros. */
struct snug_hwloc_files {
    struct snug_hwloc_file *items;
    size_t count;
};

struct snug_hwloc_file *snug_find_hwloc_file(const struct snug_hwloc_files *files,
                                             const char *path);

/*
 * Reads the file unless it is among `files`, and sets `cores_within_socket` in `facts`, whose cores
 * and sockets are filled in. `path` must outlive `files`. A file's fault is returned once, and for
 * further nodes the file is passed over.
 */
bool snug_apply_hwloc_file(struct snug_hwloc_files *files, const char *path,
                           struct snug_node_facts *facts, struct snug_error *error);

#endif
