/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a running or suspended job has on each of its nodes. */
#ifndef SNUG_SELECT_HOLDINGS_H
#define SNUG_SELECT_HOLDINGS_H

#include "plugins/controller/node_view.h"

/* A job on one node. */
struct seat {
    job_record_t *job;
    const node_record_t *node;
    uint32_t place; /* in the arrays of the job's resources */
};

/* Steps through the job's nodes. `*seat` starts as {job}. */
bool next_seat(struct seat *seat);

uint32_t seat_cores(const struct seat *seat);

/* The same as a map of the node's cores, which the caller frees. */
bitstr_t *seat_core_map(const struct seat *seat);

/* What cons_tres has booked, which is nothing where memory is not scheduled. */
uint64_t seat_memory_booked(const struct seat *seat);

/* What it counts against SuspendMemory. */
uint64_t seat_memory_held(const struct seat *seat);

uint64_t seat_gres(const struct seat *seat, struct gres_kind kind);

/* The job, or the live components of the heterogeneous job that it leads. For xfree(); ends in
 * NULL. */
job_record_t **components_of(job_record_t *job);

#endif
