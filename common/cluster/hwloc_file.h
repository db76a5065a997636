/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a node's HwlocFile adds to the sockets that Slurm knows. */
#ifndef SNUG_CLUSTER_HWLOC_FILE_H
#define SNUG_CLUSTER_HWLOC_FILE_H

#include "common/cluster/cluster.h"

/* Many nodes name one file, so each is read once. Start with zeros. */
struct snug_hwloc_files {
    struct snug_hwloc_file *items;
    size_t count;
};

/*
 * Sets `cores_within_socket` in `facts`, whose cores and sockets are filled in. `path` must outlive
 * `files`. A file's fault is returned once, and for further nodes the file is passed over.
 */
bool snug_apply_hwloc_file(struct snug_hwloc_files *files, const char *path,
                           struct snug_node_facts *facts, struct snug_error *error);

#endif
