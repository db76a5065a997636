/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a job of the trace is taken to ask for. */
#ifndef SNUG_REPLAY_REQUEST_H
#define SNUG_REPLAY_REQUEST_H

#include "tools/snug/replay/scenario_job.h"

/* Completes a job that has its record and kind. Returns false if it is too large for its pool. */
bool find_request(struct scenario_job *job, bool has_gpus, bool assumes_mpi);

/* By its partition, or because it held just that and had asked for less. */
bool had_whole_nodes(const struct snug_trace_job *record, const struct pool *pool);

/* If it held more CPUs than it asked for, as the other threads of its cores, it gets those. */
bool take_held_cpus(struct snug_trace_job *record);

#endif
