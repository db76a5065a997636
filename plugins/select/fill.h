/* SPDX-License-Identifier: GPL-2.0-or-later */
/* FillNode: a job under a cap of 1 gets the cores of its nodes that no other job may use anyway. */
#ifndef SNUG_SELECT_FILL_H
#define SNUG_SELECT_FILL_H

#include "plugins/select/job_test.h"

/*
 * For a job that is starting, after Slurm's limit checks and before cons_tres records its cores.
 * Its task count, memory and GRES stay as they are.
 */
void fill_nodes(const struct job_test *test);

#endif
