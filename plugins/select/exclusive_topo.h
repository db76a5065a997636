/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * --exclusive=topo across a suspension. cons_tres keeps a block or a switch to such a job only
 * against running jobs, and only while it is running itself.
 */
#ifndef SNUG_SELECT_EXCLUSIVE_TOPO_H
#define SNUG_SELECT_EXCLUSIVE_TOPO_H

#include "plugins/select/job_test.h"

/* Takes out of the offer the nodes where the job and a victim that it does not outrank would clash.
 */
void withhold_exclusive_topo(struct job_test *test);

/* Whether the victim would clash with a running job. */
bool is_kept_out_by_exclusive_topo(const job_record_t *victim);

#endif
