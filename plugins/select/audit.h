/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * With SNUG_AUDIT set in slurmctld's environment, compares the model with all job records and with
 * what cons_tres counts as in use, before every decision. For tests: it is slow.
 */
#ifndef SNUG_SELECT_AUDIT_H
#define SNUG_SELECT_AUDIT_H

#include "plugins/compat/controller.h"

/* Logs an internal error for each node that differs. */
void audit_model(const job_record_t *deciding);

#endif
