/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which of a node's cores and GPUs a job gets. A node's GPUs are spread evenly over its sockets. */
#ifndef SNUG_REPLAY_HARDWARE_H
#define SNUG_REPLAY_HARDWARE_H

#include "tools/snug/replay/model.h"

uint32_t list_gpus_of(const struct model *model, uint32_t node,
                      struct snug_gpu gpus[SNUG_MOST_GPUS]);

/* Fills in the core map of the job's alloc at `place`, its GPUs and its split tasks. */
void take_cores_and_gpus(const struct snug_grant *grant, struct job *job, uint32_t place);

#endif
