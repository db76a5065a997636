/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Sees to it that a job's processes are stopped or running as its state says. Slurm sends each
 * signal once, never checks, and may deliver two out of order, so the present state is repeated
 * to the job's nodes: a few times after each change or quick restart, again when one of them has
 * come back, and at growing intervals while a suspended job may still be waiting for its Prolog.
 */
#ifndef SNUG_SELECT_SIGNAL_RETRY_H
#define SNUG_SELECT_SIGNAL_RETRY_H

#include "common/place/what_if.h"
#include "plugins/compat/controller.h"

/* They are about to be suspended. */
void signal_retry_expect(const struct snug_victims *victims);

/* The job's state has just changed. */
void signal_retry_start(const job_record_t *job);

/* For a controller that takes over: its predecessor may have acted without saving that it did. */
void signal_retry_take_over(void);

/* Returns when the next is due, or SNUG_NEVER. */
time_t signal_retry_send_due(time_t now);

#endif
