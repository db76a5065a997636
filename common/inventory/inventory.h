/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What snug does not understand of a Slurm or its slurm.conf. inventory.txt lists what it does. */
#ifndef SNUG_INVENTORY_H
#define SNUG_INVENTORY_H

struct snug_unmarked {
    char name[64]; /* empty if there is none */
};

/* The first in a value of SchedulerParameters, PreemptParameters or TopologyParam, which may be
 * NULL. */
struct snug_unmarked snug_unmarked_parameter(const char *list);

/* A key, option or entry point of the Slurm that this was built for, as in "option new-name". */
struct snug_unmarked snug_unmarked_in_source(void);

#endif
