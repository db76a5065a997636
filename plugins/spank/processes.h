/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads a step's processes from /proc. It logs nothing, and takes none of Slurm's locks. */
#ifndef SNUG_SPANK_PROCESSES_H
#define SNUG_SPANK_PROCESSES_H

#include "common/usage/sample.h"

/* Of the calling slurmstepd's descendants. The sample is finished, but for its `time`. */
void sample_processes(struct snug_sample *sample);

#endif
