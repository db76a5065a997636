/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Slurm asks whether a job can ever run at each submission, and whenever the job cannot start. No
 * rule of snug's says never, but among like nodes cons_tres need not look at more than a few.
 */
#ifndef SNUG_SELECT_TEST_ONLY_H
#define SNUG_SELECT_TEST_ONLY_H

#include "plugins/compat/select.h"

int answer_test_only(const struct job_test_call *call);

#endif
