/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How this Slurm release names GPUs in a job's TRES strings. It needs only the public header. */
#ifndef SNUG_COMPAT_TRES_NAMES_H
#define SNUG_COMPAT_TRES_NAMES_H

#include <slurm/slurm.h>

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 11, 0)
#define GPU_TRES "gres/gpu"
#else
#define GPU_TRES "gres:gpu"
#endif

#endif
