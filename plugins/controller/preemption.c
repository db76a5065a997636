/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/controller/preemption.h"

#include "plugins/controller/policy.h"

bool snug_preempts(void)
{
    return xstrcmp(slurm_conf.preempt_type, "preempt/snug") == 0 &&
           slurm_conf.preempt_mode != PREEMPT_MODE_OFF &&
           !(slurm_conf.preempt_mode & PREEMPT_MODE_GANG);
}

bool qos_may_preempt(const slurmdb_qos_rec_t *qos)
{
    return qos && qos->name && qos->preempt_bitstr && bit_ffs(qos->preempt_bitstr) >= 0;
}

bool qos_outranks(const slurmdb_qos_rec_t *higher, const slurmdb_qos_rec_t *lower)
{
    if (!higher || !lower || !higher->preempt_bitstr ||
        (lower->preempt_mode & PREEMPT_MODE_COND_OFF))
        return false;
    return snug_outranks((struct snug_qos){higher->id, higher->priority},
                         (struct snug_qos){lower->id, lower->priority},
                         lower->id < bit_size(higher->preempt_bitstr) &&
                             bit_test(higher->preempt_bitstr, lower->id));
}

bool outranks(const job_record_t *preemptor, const job_record_t *victim)
{
    return qos_outranks(preemptor->qos_ptr, victim->qos_ptr) &&
           (!IS_JOB_PENDING(preemptor) || !preempts_only_lower_priority(preemptor) ||
            preemptor->priority > victim->priority);
}

bool preempts_youngest_first(void)
{
    return xstrcasestr(preempt_parameters(&slurm_conf), "youngest_first") ||
           xstrcasestr(slurm_conf.sched_params, "preempt_youngest_first");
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

struct snug_loan loan_of(const job_record_t *job)
{
    return snug_loan_read(job->system_comment, job->restart_cnt);
}

static bool is_stopped_by_hand(const job_record_t *job)
{
    return IS_JOB_SUSPENDED(job) &&
           snug_is_stopped_by_hand(job->priority, job->state_reason == WAIT_HELD ||
                                                      job->state_reason == WAIT_HELD_USER);
}

static time_t overdue_at(const job_record_t *completing)
{
    /* A requeued job has lost its end time, and has a new submit time instead. */
    const time_t ended = IS_JOB_PENDING(completing) && completing->details
                             ? completing->details->submit_time
                             : completing->end_time;

    return ended + slurm_conf.kill_wait + slurm_conf.msg_timeout;
}

struct snug_job_facts facts_of(const job_record_t *job)
{
    return (struct snug_job_facts){
        .settings = site_settings_of(job),
        .qos_priority = job->qos_ptr ? job->qos_ptr->priority : 0,
        .start = job->start_time,
        /* On a running job, suspend_time is that of its last resume. */
        .since = MAX(job->start_time, job->suspend_time),
        .end = IS_JOB_COMPLETING(job) ? overdue_at(job) : job->end_time,
        .is_stopped_by_hand = is_stopped_by_hand(job),
        .has_own_preempt_mode = own_preempt_mode(job),
        .is_being_preempted = job->preempt_time,
        .allows_requeue = job->batch_flag && job->details && job->details->requeue,
        .can_be_suspended = IS_JOB_RUNNING(job) && !IS_JOB_CONFIGURING(job),
    };
}

struct snug_settings site_settings_of(const job_record_t *job)
{
    return snug_conf_for_job(policy_in_force(), job->part_ptr ? job->part_ptr->name : NULL,
                             job->qos_ptr ? job->qos_ptr->name : NULL);
}
