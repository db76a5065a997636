/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The snug.conf in force in slurmctld. Each plugin carries its own copy of this module. The select
 * plugin reads the file at every reconfiguration; job_submit and preempt copy its policy.
 */
#ifndef SNUG_CONTROLLER_POLICY_H
#define SNUG_CONTROLLER_POLICY_H

#include "common/conf/conf.h"

/*
 * Reads snug.conf, and returns whether it has changed. Ends a controller that is still starting if
 * there never was a good one.
 */
bool policy_load(void);

/* For job_submit and preempt: at init(), and before each use. Not thread-safe. */
void policy_start_following(void);
void policy_follow(void);

/* The select plugin's select_p_snug_policy(). NULL if it has none. */
typedef const char *policy_text_function(size_t *length);

/* NULL until there is one, and snug then does nothing. */
const struct snug_conf *policy_in_force(void);

void policy_release(void);

/* A name of Slurm's that the inventory does not mark, as of the policy in force; or NULL. */
const char *unmodelled_setting(void);

/* Whether slurmctld schedules through snug's select plugin. Slurm skips it silently if it fails. */
bool wrapper_is_active(void);

#endif
