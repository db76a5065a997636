/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which Slurm release this is built for. */
#ifndef SNUG_COMPAT_RELEASE_H
#define SNUG_COMPAT_RELEASE_H

#include <slurm/slurm_version.h>

#define SLURM_SINCE(year, month) (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(year, month, 0))

#endif
