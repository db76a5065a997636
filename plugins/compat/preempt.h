/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What preempt/snug answers. Up to Slurm 24.11, all four questions come through one entry point. */
#ifndef SNUG_COMPAT_PREEMPT_H
#define SNUG_COMPAT_PREEMPT_H

#include "plugins/compat/controller.h"

uint16_t preempt_p_get_mode(job_record_t *job);
uint32_t preempt_p_get_prio(job_record_t *job);
uint32_t preempt_p_get_grace_time(job_record_t *job);

/* From 25.05 on, Slurm goes by PreemptMode alone. */
bool preemption_is_enabled(void);

#endif
