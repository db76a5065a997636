/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Has cons_tres give a job the cores that snug has chosen, by excluding all others. */
#ifndef SNUG_SELECT_CORES_H
#define SNUG_SELECT_CORES_H

#include "plugins/select/job_test.h"

/* The exclusions that keep cons_tres from dealing more to a held-back share, or NULL. */
bitstr_t **hold_back(const struct job_test *test, const struct snug_layout *layout);

/*
 * After a call that has granted a start: asks for better cores on the same nodes, if there are any.
 * Returns false if cons_tres has refused them, and the grant is then lost.
 */
bool improve_cores(const struct job_test *test);

#endif
