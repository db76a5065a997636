/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether a partition is in use. */
#ifndef SNUG_CONTROLLER_PARTITION_VIEW_H
#define SNUG_CONTROLLER_PARTITION_VIEW_H

#include "plugins/compat/controller.h"

/* No job runs on its nodes, and none but `job`, which may be NULL, is eligible to start there. */
bool partition_is_idle(const part_record_t *partition, const job_record_t *job);

#endif
