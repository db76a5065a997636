/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Puts a waiting job to the scheduling core, and answers the core in place of cons_tres. */
#ifndef SNUG_REPLAY_BACKEND_H
#define SNUG_REPLAY_BACKEND_H

#include "tools/snug/replay/model.h"

struct pool_load {
    int64_t nodes_ran_short_at;
    size_t pending_jobs;
};

struct backend {
    struct model *model;
    struct snug_sched *sched;
    const struct job *job;
    struct snug_share *shares; /* of the last test that passed */
    uint32_t share_count;
    snug_bits **displaceable_on; /* by QOS; each may be NULL */
    struct pool_load *loads;     /* by pool */
};

void backend_open(struct backend *backend, struct model *model);
void backend_close(struct backend *backend);

struct pool_load *load_around(const struct backend *backend, const struct job *job);
struct snug_job_shape shape_in(const struct model *model, const struct job *job);
bool may_preempt(const struct model *model, const struct job *job);

/* Whether the job starts now if `earliest` is 0, and else an estimate from that time on. */
const struct snug_decision *decide(struct backend *backend, struct job *job, int64_t earliest,
                                   const snug_bits *offered);

/* After a decision to start, and before it is carried out: fills in what the job gets. */
void allocate(struct backend *backend, struct job *job);

#endif
