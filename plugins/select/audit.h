/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * With SNUG_AUDIT set in slurmctld's environment, compares the job counts and the free cores that
 * placement relies on with a recount of all jobs, before every decision. For tests: it is slow.
 */
#ifndef SNUG_SELECT_AUDIT_H
#define SNUG_SELECT_AUDIT_H

#include "plugins/select/attempt.h"

/* Logs an internal error for each node that differs. */
void audit_if_asked(const struct attempt *attempt);

#endif
