/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Asks cons_tres whether a job would start if some victims were out of its way. Nobody is touched.
 */
#ifndef SNUG_SELECT_AS_IF_H
#define SNUG_SELECT_AS_IF_H

#include "plugins/select/preempt/prospects.h"

/*
 * On success the attempt has the answer. Victims that are to be requeued or cancelled are then in
 * its preemptees, and Slurm starts nothing until they are gone.
 */
bool fits_without(struct attempt *attempt, const struct prospects *victims);

#endif
