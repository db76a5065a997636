/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where the releases differ in how they read slurm.conf, and in what they make of it. */
#ifndef SNUG_COMPAT_CONF_RULES_H
#define SNUG_COMPAT_CONF_RULES_H

#include <slurm/slurm.h>
#include <stdbool.h>

#include "plugins/compat/release.h"

/* Later releases take every relative path from the folder of slurm.conf itself. */
static inline bool includes_beside_includer(void)
{
    return !SLURM_SINCE(23, 2);
}

/* Whether slurmctld dies without a partition, and cons_tres of a node whose CPUs count its sockets.
 */
static inline bool is_strict_on_nodes_and_partitions(void)
{
    return !SLURM_SINCE(23, 2);
}

/*
 * Earlier releases ignore the Weight of a node that is powered down. They take first those of a
 * NodeName= line whose nodes all are.
 */
static inline bool weighs_sleeping_nodes(void)
{
    return SLURM_SINCE(23, 2);
}

static inline bool prefers_up_to_booting(void)
{
    return SLURM_SINCE(25, 5);
}

/* For the count in SuspendExcNodes=NODES:COUNT. Earlier releases keep so many idle nodes up. */
static inline bool counts_busy_nodes_as_kept_up(void)
{
    return SLURM_SINCE(24, 5);
}

/* Under topology/tree, earlier releases take any switch with a node for one that holds the job. */
static inline bool tree_counts_cpus(void)
{
    return SLURM_SINCE(23, 2);
}

/* Earlier releases go on counting the nodes that the job has taken under a switch. */
static inline bool tree_counts_nodes_left(void)
{
    return SLURM_SINCE(24, 5);
}

/* A job of one node gets the first of the lightest that holds it, whatever its fit and its switch.
 */
static inline bool takes_first_single_node(void)
{
    return SLURM_SINCE(26, 5);
}

/* PreemptParameters, which an older Slurm lacks; or NULL. */
static inline const char *preempt_parameters(const slurm_conf_t *conf)
{
#if SLURM_SINCE(23, 2)
    return conf->preempt_params;
#else
    (void)conf;
    return NULL;
#endif
}

#endif
