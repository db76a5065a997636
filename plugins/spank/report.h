/* SPDX-License-Identifier: GPL-2.0-or-later */
/* --snug-report. */
#ifndef SNUG_SPANK_REPORT_H
#define SNUG_SPANK_REPORT_H

#include <slurm/spank.h>

#include "plugins/spank/step.h"

/* Prints what the kernel says of the calling task, and the share, if any, that was only planned. */
void report_task(spank_t spank, const struct step *step, const struct snug_task_share *planned,
                 snug_gpu_set gpus);

#endif
