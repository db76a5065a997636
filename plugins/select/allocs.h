/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a job has on each of its nodes, read from its record. */
#ifndef SNUG_SELECT_ALLOCS_H
#define SNUG_SELECT_ALLOCS_H

#include "common/cluster/cluster.h"
#include "plugins/controller/node_view.h"

/* A job for the model, with its allocs filled in. NULL if it has no resources. */
struct snug_job *read_allocs(const struct snug_cluster *cluster, const job_record_t *record);

/* The cores of the node at `place` among the job's own, as a map of `core_count` bits. */
void read_core_map(job_resources_t *resources, uint32_t place, uint32_t core_count,
                   snug_bits *cores);

uint64_t gres_of_alloc(const struct snug_alloc *alloc, struct gres_kind kind);

#endif
