/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Among equally cheap sets of victims, finds one that leaves the preemptor a good layout. */
#ifndef SNUG_PREFER_LAYOUT_H
#define SNUG_PREFER_LAYOUT_H

#include "common/arena.h"
#include "common/victims/preemption.h"

/*
 * Lays the job out as if every candidate up to `top_rank` were gone, and returns a copy of the
 * nodes that demands that layout. NULL if there is none.
 */
struct snug_victim_node *nodes_demanding_layout(const struct snug_preemption *preemption,
                                                uint32_t top_rank, struct snug_arena *arena);

#endif
