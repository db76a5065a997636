/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/compat/preempt.h"

#if !SLURM_SINCE(25, 5)

int preempt_p_get_data(job_record_t *job, slurm_preempt_data_type_t question, void *answer);

int preempt_p_get_data(job_record_t *job, slurm_preempt_data_type_t question, void *answer)
{
    switch (question) {
    case PREEMPT_DATA_ENABLED:
        *(bool *)answer = preemption_is_enabled();
        return SLURM_SUCCESS;
    case PREEMPT_DATA_MODE:
        *(uint16_t *)answer = preempt_p_get_mode(job);
        return SLURM_SUCCESS;
    case PREEMPT_DATA_PRIO:
        *(uint32_t *)answer = preempt_p_get_prio(job);
        return SLURM_SUCCESS;
    case PREEMPT_DATA_GRACE_TIME:
        *(uint32_t *)answer = preempt_p_get_grace_time(job);
        return SLURM_SUCCESS;
    default:
        return SLURM_ERROR;
    }
}

#endif
