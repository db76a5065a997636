/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The nodes and partitions of slurm.conf: what slurmctld would die of, and what it would show. */
#ifndef SNUG_CHECK_CLUSTER_H
#define SNUG_CHECK_CLUSTER_H

#include <jansson.h>

#include "tools/snug/check/audit.h"

void check_cluster(struct audit *audit);

/* An array of lines that are safe to print. */
json_t *describe_cluster(const struct slurm_conf *conf);

#endif
