/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How a running controller shows that it has loaded the wrapper: with two lines in the answer
 * behind `scontrol show config`. From Slurm 25.05 on a select plugin can add no line there, so it
 * adds a word to the controller's own copy of SlurmctldParameters.
 */
#ifndef SNUG_COMPAT_IDENTITY_H
#define SNUG_COMPAT_IDENTITY_H

#include "plugins/compat/release.h"

#define IDENTITY_IS_A_PARAMETER SLURM_SINCE(25, 5)

#define IDENTITY_VERSION "SnugVersion"
#define IDENTITY_POLICY "SnugPolicy" /* snug_conf_digest() of the policy in force */

/*
 * The word is "snug=START/VERSION/POLICY". START is the controller's start time, which voids a
 * word that `scontrol write config` has copied into a slurm.conf.
 */
#define IDENTITY_WORD_START "snug=%lld/"

/* In the wrapper, under the configuration's write lock, whenever it has loaded a policy. */
void identity_publish(void);

#endif
