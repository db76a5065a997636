/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The stand-in for preempt/snug names no victim. It has the entry points of all releases. */
#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <stdbool.h>
#include <stdint.h>

/* Slurm's slurm_preempt_data_type_t, which is the same in all releases that have it. */
enum question { IS_ENABLED, MODE, PRIORITY, GRACE_TIME };

const char plugin_type[] = "preempt/snug";

bool preempt_p_preemptable(void);
bool preempt_p_job_preempt_check(void);
uint16_t preempt_p_get_mode(void);
uint32_t preempt_p_get_prio(void);
uint32_t preempt_p_get_grace_time(void);
int preempt_p_get_data(const void *job, enum question question, void *answer);

bool preempt_p_preemptable(void)
{
    return false;
}

bool preempt_p_job_preempt_check(void)
{
    return false;
}

uint16_t preempt_p_get_mode(void)
{
    return PREEMPT_MODE_OFF;
}

uint32_t preempt_p_get_prio(void)
{
    return 0;
}

uint32_t preempt_p_get_grace_time(void)
{
    return 0;
}

int preempt_p_get_data(const void *job, enum question question, void *answer)
{
    (void)job;
    switch (question) {
    case IS_ENABLED:
        *(bool *)answer = false;
        return SLURM_SUCCESS;
    case MODE:
        *(uint16_t *)answer = preempt_p_get_mode();
        return SLURM_SUCCESS;
    case PRIORITY:
    case GRACE_TIME:
        *(uint32_t *)answer = 0;
        return SLURM_SUCCESS;
    default:
        return SLURM_ERROR;
    }
}
