/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The copy of a GPU's state is the process's own memory, which the node and its cgroups must allow.
 */
#ifndef SNUG_LEND_MEMORY_H
#define SNUG_LEND_MEMORY_H

#include <stdint.h>

#include "common/error.h"
#include "plugins/lend/process.h"

/* The megabytes that the node can give without swapping, less a twentieth of all that it has. */
uint64_t memory_to_spare(void);

/* Raises each limit from the process's cgroup up to its job's, unless the journal has it already.
 */
bool memory_raise_limits(struct process process, uint32_t megabytes, struct snug_error *error);

/* Back to what the journal has. */
void memory_lower_limits(void);

#endif
