/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Logs the victims that Slurm requeues or cancels at snug's word. A limit may yet hold the
 * preemptor back, so the line is written only when a victim really ends.
 */
#ifndef SNUG_SELECT_REMOVALS_H
#define SNUG_SELECT_REMOVALS_H

#include "common/sched/decide.h"
#include "plugins/compat/controller.h"

void removals_expect(const job_record_t *preemptor, const struct snug_victims *victims);

/* For every job that ends. */
void removals_note_end(job_record_t *job);

void removals_free(void);

#endif
