/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Sees to it that a job's processes are stopped or running as its state says. Slurm sends each
 * signal once, never checks, and may deliver two out of order, so the present state is repeated
 * to the job's nodes: a few times after each change, again whenever one of them comes back, and
 * every 20 seconds while it is suspended.
 */
#ifndef SNUG_SELECT_DELIVERY_H
#define SNUG_SELECT_DELIVERY_H

#include "plugins/compat/controller.h"

/* The job's state has just changed. */
void delivery_watch(const job_record_t *job);

/* For a controller that takes over: its predecessor may have acted without saving that it did. */
void delivery_watch_all_possible_victims(void);

/* Sends what is due. Returns whether any job is still watched. */
bool delivery_repeat(void);

void delivery_forget(void);

#endif
