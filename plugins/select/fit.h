/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Fits a job to what is free: snug's plan if cons_tres confirms it, else cons_tres's own, bettered.
 */
#ifndef SNUG_SELECT_FIT_H
#define SNUG_SELECT_FIT_H

#include "plugins/select/attempt.h"

/* Whether cons_tres starts the job now on the few nodes that the planner picks from `nodes`. */
bool fit_planned(struct attempt *attempt, bitstr_t *nodes);

/*
 * Lets cons_tres search all of `nodes`, which it may preempt `candidates` for. If the job can
 * start now, it is then put on as few nodes as will do, evenly. Returns Slurm's status. It never
 * looks for a later start.
 */
int fit_searched(struct attempt *attempt, bitstr_t *nodes, list_t *candidates);

#endif
