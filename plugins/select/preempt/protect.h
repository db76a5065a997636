/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * cons_tres counts a suspended job's cores as free. This keeps them, and the job's place under a
 * cap, from every job that could not have suspended it.
 */
#ifndef SNUG_SELECT_PROTECT_H
#define SNUG_SELECT_PROTECT_H

#include "plugins/select/attempt.h"
#include "plugins/select/preempt/holdings.h"

enum protection {
    PROTECT_ALL,
    PROTECT_CORES,      /* jobs that this one outranks yield their place and their lent memory */
    PROTECT_FROM_LOWER, /* and their cores too */
    PROTECT_NONE,       /* only to estimate and to explain */
};

/* Sets the attempt's exclusions and its yielding jobs. Returns whether any could yield to it. */
bool protect_suspended(struct attempt *attempt, enum protection protection);

void exclude_seat(struct attempt *attempt, const struct seat *seat);

/*
 * Takes the yielding jobs' memory out of cons_tres's books where LendMemory allows, or puts it
 * back. It is out only for the moment: the books, which then show more than the node has, keep
 * everyone else off.
 */
void lend_memory(const struct attempt *attempt, bool lends);
void lend_seat(const struct attempt *attempt, const struct seat *seat, bool lends);

/* When the last suspended job on `nodes` is expected to end, or 0 if there is none. */
time_t protected_until(const struct attempt *attempt, bitstr_t *nodes);

/* One of the jobs whose cores are kept on `nodes`, or NULL. */
const job_record_t *protected_job_on(bitstr_t *nodes);

#endif
