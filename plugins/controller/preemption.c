/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/controller/preemption.h"

#include "plugins/controller/policy.h"

bool snug_preempts(void)
{
    return xstrcmp(slurm_conf.preempt_type, "preempt/snug") == 0 &&
           slurm_conf.preempt_mode != PREEMPT_MODE_OFF &&
           !(slurm_conf.preempt_mode & PREEMPT_MODE_GANG);
}

bool outranks(const job_record_t *preemptor, const job_record_t *victim)
{
    const slurmdb_qos_rec_t *const higher = preemptor->qos_ptr;
    const slurmdb_qos_rec_t *const lower = victim->qos_ptr;

    if (!higher || !lower || !higher->preempt_bitstr ||
        (lower->preempt_mode & PREEMPT_MODE_COND_OFF))
        return false;
    return snug_outranks((struct snug_qos){higher->id, higher->priority},
                         (struct snug_qos){lower->id, lower->priority},
                         lower->id < bit_size(higher->preempt_bitstr) &&
                             bit_test(higher->preempt_bitstr, lower->id));
}

uint16_t own_preempt_mode(const job_record_t *job)
{
    const uint16_t mode = job->qos_ptr ? job->qos_ptr->preempt_mode : 0;

    return mode & PREEMPT_MODE_REQUEUE ? PREEMPT_MODE_REQUEUE : mode & PREEMPT_MODE_CANCEL;
}

struct snug_suspension_state suspension_state(const job_record_t *job)
{
    return snug_state_read(job->system_comment, job->restart_cnt);
}

struct snug_guard guard_of(const job_record_t *job, const struct snug_settings *settings,
                           time_t now)
{
    /* The guards are against suspension. A job in its grace time must stay the chosen one. */
    if (own_preempt_mode(job) || job->preempt_time || IS_JOB_SUSPENDED(job))
        return (struct snug_guard){0};

    const uint32_t suspensions =
        settings->max_suspensions == SNUG_UNLIMITED ? 0 : suspension_state(job).suspensions;

    /* On a running job, suspend_time is that of its last resume. */
    return snug_guard(settings, MAX(job->start_time, job->suspend_time), suspensions, now);
}

struct snug_settings site_settings_of(const job_record_t *job)
{
    return snug_conf_for_job(policy_in_force(), job->part_ptr ? job->part_ptr->name : NULL,
                             job->qos_ptr ? job->qos_ptr->name : NULL);
}
