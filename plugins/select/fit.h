/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Has cons_tres start the job now in snug's layout, at no higher bill than in Slurm's own. */
#ifndef SNUG_SELECT_FIT_H
#define SNUG_SELECT_FIT_H

#include "plugins/select/job_test.h"

/* Whether cons_tres confirms the plan, which was made among `nodes`. */
bool fit_planned(const struct job_test *test, const snug_bits *nodes,
                 const struct snug_layout *plan);

/* Lets cons_tres choose among `nodes`, then betters its layout. Returns Slurm's status. */
int fit_searched(struct job_test *test, const snug_bits *nodes, list_t *candidates);

/* After a granted start. Returns false if cons_tres has refused, and the grant is then lost. */
bool fit_tasks_to_gpus(const struct job_test *test);

#endif
