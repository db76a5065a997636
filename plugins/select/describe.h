/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Describes Slurm's question and its job to the core. */
#ifndef SNUG_SELECT_DESCRIBE_H
#define SNUG_SELECT_DESCRIBE_H

#include "plugins/select/job_test.h"

void job_test_open(struct job_test *test, const struct job_test_call *call);

#endif
