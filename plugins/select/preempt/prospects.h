/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The jobs that a job could displace, and what would become of each. */
#ifndef SNUG_SELECT_PROSPECTS_H
#define SNUG_SELECT_PROSPECTS_H

#include "common/suspension.h"
#include "plugins/select/attempt.h"

struct prospect {
    job_record_t *job; /* of a heterogeneous job, its leader */
    uint32_t rank;
    bool is_suspended_in_place; /* else Slurm requeues or cancels it */
    struct snug_guard guard;    /* only among those from add_guarded_prospects() */
};

/* All zero is the empty list. */
struct prospects {
    struct prospect *items;
    uint32_t count;
    uint32_t capacity;
};

enum means {
    BY_SUSPENDING, /* except jobs whose QOS has its own PreemptMode */
    BY_REQUEUEING, /* those that allow it; the others as before */
};

/* From Slurm's candidates. Under Slurm's own preempt plugins, those that it cancels or requeues. */
struct prospects list_prospects(const struct attempt *attempt, enum means means);

/* Adds the running jobs on `nodes` that the job outranks, but that a guard shields for now. */
void add_guarded_prospects(const struct attempt *attempt, bitstr_t *nodes,
                           struct prospects *prospects);

/* Whether the prospect, which is to be requeued, could be suspended instead. */
bool could_be_suspended(const struct attempt *attempt, const struct prospect *prospect);

/* Slurm kills a victim that it fails to requeue, or any component of which it does. */
bool allows_requeue(job_record_t *leader);

void prospects_add(struct prospects *prospects, struct prospect prospect);
void prospects_clear(struct prospects *prospects);

#endif
