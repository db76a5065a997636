/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where the releases differ in how they read slurm.conf. */
#ifndef SNUG_COMPAT_CONF_RULES_H
#define SNUG_COMPAT_CONF_RULES_H

#include <slurm/slurm_version.h>
#include <stdbool.h>

/* Later releases take every relative path from the folder of slurm.conf itself. */
static inline bool includes_beside_includer(void)
{
    return SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(23, 2, 0);
}

/* Whether slurmctld dies without a partition, and cons_tres of a node whose CPUs count its sockets.
 */
static inline bool is_strict_on_nodes_and_partitions(void)
{
    return SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(23, 2, 0);
}

#endif
