/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Under Mode=advise, logs whom snug would displace for a job, or what would keep it from that. */
#ifndef SNUG_SELECT_ADVICE_H
#define SNUG_SELECT_ADVICE_H

#include "plugins/select/job_test.h"

/* Before the job's decision. Its victims are logged once. */
void advise_on_preemption(struct job_test *test);

#endif
