/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds victims from the other end: it takes a set that lets the job start whatever the limits, and
 * gives back what is not needed. That works where only `confirm` knows what the job needs.
 */
#ifndef SNUG_VICTIMS_REDUCE_H
#define SNUG_VICTIMS_REDUCE_H

#include "common/victims/selection.h"

enum first_set {
    CHEAPEST_NODES,
    SLURMS_CHOICE, /* it takes `ask_slurm` */
};

/* Keeps the result if it is the best. One that passes a limit is sought again without its excess.
 */
void reduce_a_sufficient_set(struct selection *selection, enum first_set first);

/* By count alone, whether a part of Slurm's own choice would beat the best. */
bool slurms_choice_may_be_better(struct selection *selection);

#endif
