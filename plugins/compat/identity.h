/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How a running controller shows that it has loaded the wrapper: with two lines in the answer
 * behind `scontrol show config`. From Slurm 25.05 on we cannot rely on the call that adds them.
 */
#ifndef SNUG_COMPAT_IDENTITY_H
#define SNUG_COMPAT_IDENTITY_H

#include <slurm/slurm.h>

#define WRAPPER_CAN_IDENTIFY_ITSELF (SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(25, 5, 0))

#define IDENTITY_VERSION "SnugVersion"
#define IDENTITY_POLICY "SnugPolicy" /* snug_conf_digest() of the policy in force */

#endif
