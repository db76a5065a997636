/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the scheduling core asks of slurmctld. */
#ifndef SNUG_SELECT_BACKEND_H
#define SNUG_SELECT_BACKEND_H

#include "plugins/select/job_test.h"

struct snug_backend backend_for(const struct job_test *test);

#endif
