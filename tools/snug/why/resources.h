/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Puts into words why a waiting job does not fit the cores, memory and GPUs that are free. */
#ifndef SNUG_WHY_RESOURCES_H
#define SNUG_WHY_RESOURCES_H

#include <jansson.h>

#include "tools/snug/why/usable.h"

/* Adds to the "fragments" and the "explanation" of `facts`, unless the job may fit. */
void explain_resources(struct snapshot *snapshot, const struct controller *controller,
                       const job_info_t *job, json_t *facts);

#endif
