/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Puts a waiting job to the scheduling core, and answers the core in place of cons_tres. */
#ifndef SNUG_REPLAY_BACKEND_H
#define SNUG_REPLAY_BACKEND_H

#include "tools/snug/replay/model.h"

struct backend {
    struct model *model;
    const struct job *job;
    struct snug_decision decision; /* about that job */
    struct snug_arena arena;       /* of that decision */
    snug_bits **displaceable_on;   /* by QOS; each may be NULL */
    size_t *pending_jobs;          /* by pool */
};

void backend_open(struct backend *backend, struct model *model);
void backend_close(struct backend *backend);

/* The count of pending jobs in the job's pool. */
size_t *pending_beside(const struct backend *backend, const struct job *job);
struct snug_job_shape shape_in(const struct model *model, const struct job *job);
bool may_preempt(const struct model *model, const struct job *job);

/* Whether the job starts now if `earliest` is 0, and else an estimate from that time on. */
const struct snug_decision *decide(struct backend *backend, struct job *job, int64_t earliest,
                                   const snug_bits *offered);

#endif
