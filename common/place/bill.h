/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What an allocation is billed. A layout of snug's may cost no more than Slurm's own, and finding
 * that one is slow, so these rules also say when no allocation at all can cost less.
 */
#ifndef SNUG_BILL_H
#define SNUG_BILL_H

#include "common/place/job_shape.h"

struct snug_bill {
    uint64_t cpus;
    uint64_t memory; /* megabytes; 0 where memory is not scheduled */
    uint64_t gres;   /* of the kind in the job's demand */
};

/* What all the nodes that a job may have share. A figure is 0 where they differ. */
struct snug_node_kind {
    uint32_t threads;        /* CPUs that Slurm counts for a core */
    uint32_t cores_per_unit; /* that are allocated together: 1, or a socket's */
    uint64_t memory;
};

bool snug_bill_exceeds(struct snug_bill bill, struct snug_bill other);

/* Sets to 0 each figure of `kind` in which `node` differs. */
void snug_node_kind_narrow(struct snug_node_kind *kind, struct snug_node_kind node);

/* No allocation on at least `fewest_nodes` nodes of this kind costs less in any respect. */
struct snug_bill snug_least_bill(const struct snug_job_shape *shape, struct snug_node_kind kind,
                                 uint32_t fewest_nodes);

#endif
